// Runs an exported model with ONNX Runtime Web, in Node or in a browser.

export async function open(ort, bytes) {
  // JavaScript's binding reads no metadata, so the file's last line holds it too.
  const about = JSON.parse(new TextDecoder().decode(bytes.subarray(bytes.lastIndexOf(10))));
  const session = await ort.InferenceSession.create(bytes);

  // One field of every account: numbers with NaN for a gap, or texts that each end in a 0.
  function tensor(values, { kind, drop = "", max_characters: most }) {
    if (kind === "number") return new ort.Tensor(Float32Array.from(values, (v) => (v === "" ? NaN : (v ?? NaN))));
    const cut = (text) => [...text].slice(0, most);
    const codes = values.flatMap((value) => {
      const own = String(value ?? "").replace(new RegExp(drop, "gu"), "");
      const text = cut(own).join("").normalize("NFKC").replaceAll("\0", " ");
      return [...cut(text).map((char) => char.codePointAt(0)), 0];
    });
    return new ort.Tensor(Int32Array.from(codes));
  }

  return async function predict(accounts, target = Object.keys(about.targets)[0]) {
    const feed = {};
    for (const [field, spec] of Object.entries(about.inputs)) {
      feed[field] = tensor(accounts.map((account) => account[field]), spec);
    }
    const outputs = await session.run(feed);
    const { classes, answers } = about.targets[target];
    const shares = outputs[`${target}:probabilities`].data;
    return accounts.map((_, row) => ({
      answer: answers[outputs[`${target}:answer`].data[row]],
      probabilities: Object.fromEntries(classes.map((c, n) => [c, shares[row * classes.length + n]])),
    }));
  };
}
