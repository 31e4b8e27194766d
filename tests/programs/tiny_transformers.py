"""Makes tests/fixtures/transformers, which the suite lm.c reads. Run it with no arguments."""

import importlib
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import save_file
from transformers_reference import train, transformers, write_case

FOLDER = Path(__file__).parents[1] / "fixtures" / "transformers"
SIZES = {"vocab_size": 37, "hidden_size": 16, "num_hidden_layers": 2}
BATCH, LENGTH, STEPS, RATE = 4, 10, 5, 0.001  # as in lm.c


def randomised(model: Any) -> Any:
    """New biases are 0 and scales 1, which would hide a mix-up."""
    for parameter in model.parameters():
        parameter.detach().add_(0.2 * torch.randn_like(parameter))
    return model


def write_language_model(name: str, config: Any, tokens: torch.Tensor, **saving: str) -> None:
    model = randomised(transformers.AutoModelForCausalLM.from_config(config))
    model.save_pretrained(FOLDER / name, **saving)
    (FOLDER / name / "generation_config.json").unlink()
    rows = tokens[: 3 * LENGTH].view(3, LENGTH)
    write_case(model, rows, FOLDER / f"{name}.case")
    losses = train(model, tokens, BATCH, LENGTH, STEPS, RATE)
    (FOLDER / f"{name}.losses").write_text("".join(f'{{"loss": {loss}}}\n' for loss in losses))
    write_case(model, rows, FOLDER / f"{name}_trained.case")


def write_bert(tokens: torch.Tensor) -> None:
    config = transformers.BertConfig(
        **SIZES, num_attention_heads=2, intermediate_size=24, max_position_embeddings=12
    )
    model = randomised(transformers.BertModel(config))
    model.save_pretrained(FOLDER / "bert")
    rows = tokens[: 3 * LENGTH].view(3, LENGTH)
    write_case(model, rows, FOLDER / "bert.case", torch.tensor([LENGTH, 1, 6]))


def write_vit() -> None:
    vit = importlib.import_module("timm.models.vision_transformer").VisionTransformer
    model = randomised(vit((4, 6), 2, num_classes=5, embed_dim=8, depth=2, num_heads=2)).eval()
    (FOLDER / "vit").mkdir(exist_ok=True)
    save_file(model.state_dict(), FOLDER / "vit" / "model.safetensors")
    images = torch.randn(3, 3, 4, 6)
    save_file({"inputs": images, "outputs": model(images).detach()}, FOLDER / "vit.case")


def main() -> None:
    torch.manual_seed(0)
    FOLDER.mkdir(exist_ok=True)
    tokens = torch.randint(37, (24 * LENGTH + 1,))
    np.save(FOLDER / "tokens.npy", tokens.numpy().astype(np.uint16))
    gpt2 = transformers.GPT2Config(
        **SIZES,
        **dict.fromkeys(("embd_pdrop", "attn_pdrop", "resid_pdrop"), 0.0),
        **dict.fromkeys(("bos_token_id", "eos_token_id"), 0),
        n_head=2,
        n_inner=24,
        n_positions=12,
        scale_attn_by_inverse_layer_idx=True,
    )
    write_language_model("gpt2", gpt2, tokens)
    stretched = {"factor": 4.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0}
    llama = transformers.LlamaConfig(
        **SIZES,
        num_attention_heads=4,
        num_key_value_heads=2,
        head_dim=6,
        intermediate_size=24,
        max_position_embeddings=64,
        pad_token_id=2,
        rope_parameters={
            **stretched,
            "rope_type": "llama3",
            "rope_theta": 20.0,
            "original_max_position_embeddings": 32,
        },
    )
    write_language_model("llama", llama, tokens, max_shard_size="16KB")
    relu = transformers.AutoModelForCausalLM.from_pretrained(FOLDER / "llama", hidden_act="relu")
    write_case(relu, tokens[:LENGTH][None], FOLDER / "llama_relu.case")
    write_bert(tokens)
    write_vit()


if __name__ == "__main__":
    main()
