from .free_energies import predict as predict
from .predictor import Predictor as Predictor
from .screening import screen as screen
