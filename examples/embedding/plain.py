"""An exported model with only NumPy and ONNX Runtime: python plain.py MODEL < accounts.json"""

import json
import re
import sys
from unicodedata import normalize

import numpy as np
import onnxruntime

session = onnxruntime.InferenceSession(sys.argv[1])
about = json.loads(session.get_modelmeta().custom_metadata_map["userkind"])


def tensor(values, spec):
    """One field of every account: numbers with NaN for a gap, or texts that each end in a 0."""
    if spec["kind"] == "number":
        return np.array(values, np.float32)
    most = spec["max_characters"]
    texts = (re.sub(spec.get("drop", ""), "", value or "") for value in values)
    cut = (normalize("NFKC", text[:most])[:most].replace("\0", " ") for text in texts)
    return np.array([ord(char) for text in cut for char in text + "\0"], np.int32)


def predict(accounts, target):
    feed = {f: tensor([a.get(f) for a in accounts], spec) for f, spec in about["inputs"].items()}
    outputs = session.run([f"{target}:answer", f"{target}:probabilities"], feed)
    classes, answers = (about["targets"][target][key] for key in ("classes", "answers"))
    return [
        {"answer": answers[place], "probabilities": dict(zip(classes, row.tolist(), strict=True))}
        for place, row in zip(*outputs, strict=True)
    ]


print(json.dumps(predict(json.load(sys.stdin.buffer), next(iter(about["targets"])))))
