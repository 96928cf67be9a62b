"""The C API through ctypes, so that a benchmark times the library and nothing else."""

import ctypes
from ctypes import c_double, c_int32, c_int64, c_size_t, c_uint64, c_void_p
from pathlib import Path
from typing import Any

FLOAT32, FLOAT64 = 1, 2  # km_type
TYPES = {"float32": 1, "float64": 2, "float16": 3, "bfloat16": 4, "int8": 5, "uint8": 6}
HOST, CUDA = 0, 1  # km_memory
FUSED, SEQ, THRUST = 0, 1, 2  # km_engine
ON_CPU, ON_GPU = 1, 2  # km_device
RANDOM, GIVEN = 1, 2  # km_init


def fields(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class Points(ctypes.Structure):
    _fields_ = [
        ("size", c_size_t),
        ("data", c_void_p),
        *fields(c_int64, "n d stride"),
        ("weights", c_void_p),
        *fields(c_int32, "type memory"),
    ]


class Options(ctypes.Structure):
    _fields_ = [
        ("size", c_size_t),
        ("seed", c_uint64),
        ("start", c_void_p),
        *fields(c_int64, "trials n_init max_iter"),
        ("tol", c_double),
        ("sample", c_int64),
        *fields(c_int32, "init stop empty metric refine engine device device_index"),
        *fields(c_int64, "threads memory_limit"),
        *fields(c_void_p, "stream progress progress_data allreduce allreduce_data"),
        *fields(c_int32, "rank ranks"),
        ("interrupt", c_void_p),
        *fields(c_int32, "algorithm centroids_only"),
        ("effort", c_double),
        ("max_size", c_int64),
        ("balance", c_double),
    ]


class Batch(ctypes.Structure):
    _fields_ = [
        ("size", c_size_t),
        *fields(c_int64, "count stride weight_stride"),
        *fields(c_void_p, "seeds lengths"),
        ("carries_on", c_int64),
    ]


class Report(ctypes.Structure):
    _fields_ = [
        ("inertia", c_double),
        *fields(c_int64, "iterations clusters_used"),
        ("sizes", c_void_p),
        *fields(c_int64, "error_row error_column device_bytes"),
        *fields(c_int32, "converged engine device device_index"),
        *fields(c_double, "upload_ms prepare_ms seed_ms loop_ms finish_ms download_ms"),
        ("route", ctypes.c_char_p),
        *fields(c_int64, "engine_iterations streamed_rows"),
        *fields(c_int32, "refined algorithm status"),
    ]


class Library:
    """The shared library, with one context."""

    def __init__(self, path: Path) -> None:
        self.c = ctypes.CDLL(str(path.resolve()))
        self.c.km_context_create.restype = c_void_p
        self.c.km_error_message.restype = ctypes.c_char_p
        self.c.km_last_report.restype = ctypes.POINTER(Report)
        self.c.km_batch_report.restype = ctypes.POINTER(Report)
        self.context = c_void_p(self.c.km_context_create())

    def options(self, **settings: Any) -> Options:
        options = Options()
        self.c.km_options_init(ctypes.byref(options), c_size_t(ctypes.sizeof(options)))
        for name, value in settings.items():
            setattr(options, name, value)
        return options

    def call(self, name: str, *arguments: Any) -> Report:
        """Structures go by reference, and integers, which may be addresses, as 64 bits."""
        passed = [
            ctypes.byref(a) if isinstance(a, ctypes.Structure) else c_int64(a or 0)
            for a in arguments
        ]
        if getattr(self.c, name)(self.context, *passed):
            raise RuntimeError(self.c.km_error_message(self.context).decode())
        return Report.from_buffer_copy(self.c.km_last_report(self.context).contents)

    def batch_report(self, problem: int) -> Report:
        found = self.c.km_batch_report(self.context, c_int64(problem))
        return Report.from_buffer_copy(found.contents)

    def trim(self) -> None:
        self.c.km_context_trim(self.context)
