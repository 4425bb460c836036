"""Running a model: through the C runtime, or through a plain-Python twin that must agree with it bit for bit."""

from edgefourier.runtime.native import Answers, Runtime, check

__all__ = ["Answers", "Runtime", "check"]
