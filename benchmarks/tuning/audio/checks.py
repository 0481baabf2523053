"""The questions and their inputs."""

import audio as solution

from mlgrade import question


def wave(rng, *shape):
    return rng.uniform(-1, 1, shape).round(3)


def emphasised(rng):
    return wave(rng, 12), float(rng.uniform(0.9, 0.98))


def framed(rng):
    return wave(rng, int(rng.integers(18, 28))), int(rng.integers(5, 9)), int(rng.integers(2, 5))


def frames(rng):
    return wave(rng, 3, 16), int(rng.choice([8000, 16000, 22050]))


def band(rng):
    return float(rng.integers(50, 300)), float(rng.integers(3000, 8000)), int(rng.integers(4, 9))


def noisy(rng):
    return wave(rng, 17), wave(rng, int(rng.integers(5, 9))), float(rng.integers(3, 20))


question(solution.pre_emphasis, points=10, inputs=emphasised)
question(solution.frame_rms, points=10, inputs=framed, count=10)
question(solution.spectral_centroid, points=10, inputs=frames)
question(solution.mel_centres, points=10, inputs=band)
question(solution.mix_at_snr, points=10, inputs=noisy)
