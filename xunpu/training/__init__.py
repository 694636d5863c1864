"""What all trainers share. Only `training` packages import torch."""
