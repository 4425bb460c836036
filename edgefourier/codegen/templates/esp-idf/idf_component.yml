version: "{{ version }}"
description: The edgefourier runtime, and the models exported with it
