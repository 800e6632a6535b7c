"""Times M3's full model, in its own Python: m3_pictures.py ACCOUNTS.json RESULT.json"""

import json
import sys
from pathlib import Path

from PIL import Image
from systems import m3
from timing import seconds, single_seconds

if __name__ == "__main__":
    rows, result = json.loads(Path(sys.argv[1]).read_text()), Path(sys.argv[2])
    for place, row in enumerate(rows):  # M3 wants this done beforehand, so it is not timed
        picture = Image.open(row["image"]).convert("RGB").resize((224, 224))
        row["image"] = str(result.with_name(f"{place}.jpg"))
        picture.save(row["image"])
    predict = m3(rows, result.parent, pictures=True).predict
    one = single_seconds(predict, [[row] for row in rows[:10]])
    result.write_text(json.dumps([len(rows) / seconds(predict, rows), one]))
