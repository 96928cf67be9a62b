"""Prints the include folder of PyPI's CCCL, or nothing when that is not installed."""

from importlib import metadata


def include_folder():
    for package in metadata.distributions(name="nvidia-cuda-cccl"):
        for file in package.files:
            if file.match("thrust/version.h"):
                return file.locate().parent.parent
    return None


if __name__ == "__main__":
    print(include_folder() or "")
