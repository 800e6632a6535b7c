"""Real architectures in the hub's formats, small and untrained, so that tests need no download."""

from types import SimpleNamespace

import timm
import torch
import transformers

from made_up import FILLER, WORDS


def save_all(home):
    torch.manual_seed(0)
    return SimpleNamespace(
        resnet=save_timm("test_resnet", home / "resnet"),
        vit=save_timm("test_vit", home / "vit"),
        bert=save_bert(home / "bert"),
    )


def save_timm(architecture, folder):
    model = timm.create_model(architecture, num_classes=10)
    timm.models._hub.save_for_hf(model, folder, safe_serialization=True)
    return str(folder)


def save_bert(folder, change=lambda model: None):
    words = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        *FILLER,
        *" ".join(WORDS.values()).split(),
    ]
    vocabulary = {word: place for place, word in enumerate(dict.fromkeys(words))}
    transformers.BertTokenizer(vocab=vocabulary).save_pretrained(folder)
    sizes = {"hidden_size": 96, "intermediate_size": 128, "num_attention_heads": 2}
    config = transformers.BertConfig(vocab_size=len(vocabulary), num_hidden_layers=2, **sizes)
    model = transformers.BertModel(config)
    with torch.no_grad():
        change(model)
    model.save_pretrained(folder)
    return str(folder)
