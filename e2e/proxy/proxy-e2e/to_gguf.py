"""Downloads a small Llama-shaped model and writes it as GGUF: to_gguf.py MODEL FILE."""

import importlib
import json
import sys
from pathlib import Path
from typing import Any

# Only `run --llama` installs these, so the type checker is not asked to find them.
gguf, hub, np = (importlib.import_module(name) for name in ("gguf", "huggingface_hub", "numpy"))


def tensors(path: Path) -> dict[str, Any]:
    """The bfloat16 tensors of a safetensors file, as float32."""
    data = path.read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    found = {}
    for name, entry in json.loads(data[8:start]).items():
        if name != "__metadata__":
            begin, end = entry["data_offsets"]
            halves = np.frombuffer(data[start + begin : start + end], dtype=np.uint16)
            found[name] = (halves.astype(np.uint32) << 16).view(np.float32).reshape(entry["shape"])
    return found


def main(model: str, target: str) -> None:
    def fetch(name: str) -> Path:
        return Path(hub.hf_hub_download(model, name))

    config, tokenizer, chat = (
        json.loads(fetch(name).read_text())
        for name in ("config.json", "tokenizer.json", "tokenizer_config.json")
    )
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    out = gguf.GGUFWriter(target, "llama")
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_block_count(config["num_hidden_layers"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_head_count(heads["q_proj"])
    out.add_head_count_kv(heads["k_proj"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])
    out.add_rope_freq_base(config["rope_theta"])

    vocabulary = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
    special = {token["id"] for token in tokenizer["added_tokens"]}
    kinds = gguf.TokenType
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list(vocabulary)
    out.add_token_types([kinds.CONTROL if at in special else kinds.NORMAL for at in range(len(vocabulary))])
    out.add_token_merges(
        [pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]]
    )
    out.add_bos_token_id(config["bos_token_id"])
    out.add_eos_token_id(config["eos_token_id"])
    out.add_chat_template(chat["chat_template"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in tensors(fetch("model.safetensors")).items():
        # llama.cpp rotates neighbouring pairs of a head, where the checkpoint rotates its two halves.
        count = heads.get(name.split(".")[-2])
        ordered = (
            tensor.reshape(count, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
            if count
            else tensor
        )
        out.add_tensor(
            names.get_name(name, (".weight",)), ordered.astype(np.float16) if tensor.ndim == 2 else ordered
        )
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
