"""Writes a few inputs for one reader's fuzzer to start from: seeds.py READER FOLDER."""

import io
import sys
from pathlib import Path

import numpy as np

TEXT = [
    "-1.234567890123456789e-05,0.30000000000000004\n9007199254740993,1e22\n",
    "a,b,name\n1.5,2,x\n3,4e2,y\n-5,+6,z\n",
    '\ufeffTitle\r\n\r\n"a";"b";\r\n(m);(s);\r\n1,5;1.234,5;\r\n2,25;NA;\r\n;;\r\n',
    '# note\nid\ta\tb\n1\t"x\n""y"\t2\n2\t#z\t3\nTotal\t\t5\n',
    "2\n1 0.5 0.25\n2 1e-400 3",
    "3 2\n1 2\n3 4\n5.5 6\n",
    '"a" "b"\n"1" 1 2\n"2" 3 4\n',
    ",0,1\n0,1.5,2.5\n1,3.5,4.5\n",
    "#|a|2019|2020\n1|#N/A|1 234|\u22121\n2|inf|1'234|?\n",
    'id,year,v,ok\n7,2001,"$1,234.50",True\n3,2002,($2),false\n',
    "# of rooms,h,w\n-,cm,kg\n# 1 x,3 m/s,2%\ny,4 m/s,3%\nTotal,7,5\n",
    '3 2\n"so 1.5 2\n# 3 4\n. . . 5 6\n',
]
ARFF = "@relation r\n@attribute 'a' real\n@attribute c {x,y}\n@data\n1,'x\\''\n% c\n{0 2}\n?,y\n"
MODEL = "# keymeans model 1\n# clusters: 2\n# type: {}\n# metric: {}\n{}{}\n1,2\n3,4\n# end\n"
SCALING = (
    "# scaling: standardized\n# mean: 1,2\n# scale: 2,2\n# standardized: 0,0\n# standardized: 1,1\n"
)


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def seeds(reader):
    if reader == "model":
        yield MODEL.format("float64", "euclidean", SCALING, 'a,"\'=b"').encode()
        yield MODEL.format(
            "float32", "cosine", "# unnamed columns: 3\n# scaling: none\n", "x1,x3"
        ).encode()
        return
    grid = np.arange(6).reshape(2, 3)
    files = {
        "text": [text.encode() for text in TEXT],
        "arff": [ARFF.encode()],
        "libsvm": [b"0 1:0.5 3:2\n-1 qid:1 0:1e3 # why\n"],
        "npy": [
            npy(grid.astype(t, order=o)) for t in ("f2", "f4", ">f8", "i8", "u1") for o in "CF"
        ],
        "fvecs": [(np.int32(2).tobytes() + np.float32([1, np.nan]).tobytes()) * 3],
    }
    for file in files[reader]:
        yield file + b"\0\0"  # the default options
        yield file + b"\2\0"  # and with drop_missing


if __name__ == "__main__":
    folder = Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds(sys.argv[1])):
        (folder / f"seed{number}").write_bytes(seed)
