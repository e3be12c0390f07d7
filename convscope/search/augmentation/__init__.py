"""The search for an augmentation policy, as CondenseNeXtV2 takes it from AutoAugment."""
