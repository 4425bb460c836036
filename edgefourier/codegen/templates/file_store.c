/* The two slots of edgef_store. A computer uses files; on a board, put two sectors of your flash or EEPROM here. */
#if (defined(__unix__) || defined(__APPLE__) || defined(_WIN32)) && !defined(__ZEPHYR__)
static int read_slot(void *context, unsigned slot, size_t offset, uint8_t *bytes, size_t size)
{
    FILE *file = fopen(slot ? "{{ name }}.1.efs" : "{{ name }}.0.efs", "rb");
    int failed;

    (void)context;
    memset(bytes, 0, size); /* for what has never been written */
    if (!file) {
        return errno != ENOENT;
    }
    failed = fseek(file, (long)offset, SEEK_SET) || (fread(bytes, 1, size, file) < size && ferror(file));
    return fclose(file) || failed;
}

static int write_slot(void *context, unsigned slot, const uint8_t *bytes, size_t size)
{
    FILE *file = fopen(slot ? "{{ name }}.1.efs" : "{{ name }}.0.efs", "wb");
    size_t written = file ? fwrite(bytes, 1, size, file) : 0;

    (void)context;
    return !file || fclose(file) || written != size;
}
#else
static int read_slot(void *context, unsigned slot, size_t offset, uint8_t *bytes, size_t size)
{
    (void)context, (void)slot, (void)offset;
    memset(bytes, 0, size);
    return 0;
}

static int write_slot(void *context, unsigned slot, const uint8_t *bytes, size_t size)
{
    (void)context, (void)slot, (void)bytes, (void)size;
    return 1;
}
#endif

static uint8_t buffer[{{ NAME }}_SAVED_BYTES];
static const edgef_store store = {read_slot, write_slot, NULL, {{ slot_bytes }}u, buffer, sizeof buffer};

static void save(void)
{
    printf("%s\n", {{ name }}_store_save(&store, &state) == EDGEF_OK ? "saved" : "not saved");
}

static void restore(void)
{
    edgef_status status = {{ name }}_store_restore(&state, &store);

{% if model.teaching %}
    if (status == EDGEF_OK || (status == EDGEF_PARTIAL && !({{ name }}_dropped(&state) & EDGEF_PART_TEACH))) {
        printf("examples restored\n");
    } else if (status != EDGEF_ERR_FORMAT) {
        printf("examples lost: teach again\n");
    }
{% elif model.regimes %}
    if ({{ name }}_examples(&state, 0)) {
        printf("regimes restored\n");
    } else if (status != EDGEF_ERR_FORMAT) {
        printf("no regimes of its own: press the button to learn\n");
    }
{% else %}
    if (status != EDGEF_ERR_FORMAT) {
        printf("%s\n", status == EDGEF_OK ? "going on from the saved state" : "some or all of the saved state is lost");
    }
{% endif %}
}
