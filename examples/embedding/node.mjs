// An exported model in Node: node node.mjs MODEL < accounts.json

import { readFile } from "node:fs/promises";
import { json } from "node:stream/consumers";
import * as ort from "onnxruntime-web";
import { open } from "./userkind.mjs";

const predict = await open(ort, await readFile(process.argv[2]));
console.log(JSON.stringify(await predict(await json(process.stdin))));
