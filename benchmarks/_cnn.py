"""The peer that a user would try next: a small convolutional network, trained with random distortions."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

SIDE, STEPS, BATCH = 32, 1000, 48

# Where the processor lacks it, bfloat16 is several times slower than single precision.
_HAS_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()


def _standardised(images: np.ndarray) -> torch.Tensor:
    """Images of 32 by 32 with their channels first, each with mean 0 and variance 1."""
    pixels = torch.tensor(images, dtype=torch.float32).reshape(*images.shape[:3], -1).permute(0, 3, 1, 2)
    pixels = functional.interpolate(pixels, (SIDE, SIDE), mode="bilinear", antialias=True)
    spread, mean = torch.std_mean(pixels, dim=(1, 2, 3), keepdim=True)
    return (pixels - mean) / (spread + 1e-5)


def _network(channels: int, n_classes: int) -> nn.Module:
    def block(inputs: int, outputs: int) -> list[nn.Module]:
        return [nn.Conv2d(inputs, outputs, 3, padding=1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU()]

    layers = [*block(channels, 32), nn.MaxPool2d(2), *block(32, 64), nn.MaxPool2d(2), *block(64, 128)]
    layers += [*block(128, 128), nn.MaxPool2d(2), nn.Flatten(), nn.Dropout(0.3)]
    return nn.Sequential(*layers, nn.Linear(128 * (SIDE // 8) ** 2, n_classes))


def _distorted(pixels: torch.Tensor, noise: float) -> torch.Tensor:
    warps = torch.eye(2, 3) + noise * torch.randn(len(pixels), 2, 3)
    grid = functional.affine_grid(warps, list(pixels.shape), align_corners=False)
    return functional.grid_sample(pixels, grid, padding_mode="border", align_corners=False)


class SmallCNN:
    """Four convolutions, trained by AdamW on one thread. `noise` disturbs an affine warp."""

    def __init__(self, noise: float = 0.1, seed: int = 0) -> None:
        self.noise, self.seed = noise, seed

    def fit(self, images: np.ndarray, labels: np.ndarray) -> "SmallCNN":
        torch.set_num_threads(1)
        torch.manual_seed(self.seed)
        self.classes, indices = np.unique(labels, return_inverse=True)
        pixels, targets = _standardised(images), torch.tensor(indices)
        self.network = _network(pixels.shape[1], len(self.classes)).to(memory_format=torch.channels_last)
        optimiser = torch.optim.AdamW(self.network.parameters())
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=STEPS)
        for batch in torch.randint(len(pixels), (STEPS, BATCH)):
            inputs = _distorted(pixels[batch], self.noise).contiguous(memory_format=torch.channels_last)
            with torch.autocast("cpu", torch.bfloat16, enabled=_HAS_BFLOAT16):
                outputs = self.network(inputs).float()
            optimiser.zero_grad()
            functional.cross_entropy(outputs, targets[batch], label_smoothing=0.1).backward()
            optimiser.step()
            schedule.step()
        return self

    def predict(self, images: np.ndarray) -> np.ndarray:
        with torch.no_grad():
            return np.asarray(self.classes[self.network.eval()(_standardised(images)).argmax(dim=1).numpy()])
