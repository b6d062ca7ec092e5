from . import cache as cache
from . import constants as constants
from . import errors as errors
from . import files as files
from . import schema as schema
from .datasets.abraham import abraham as abraham
from .datasets.cards import card as card
from .datasets.flags import is_suspect as is_suspect
from .datasets.flexisol_predictions import flexisol_predictions as flexisol_predictions  # TEMPORARY
from .datasets.flexisol_predictions import load_flexisol_predictions as load_flexisol_predictions
from .datasets.loader import add as add  # TEMPORARY
from .datasets.loader import add_source_file as add_source_file
from .datasets.loader import fetch as fetch  # TEMPORARY
from .datasets.loader import fetch_source_files as fetch_source_files
from .datasets.loader import load as load
from .datasets.pure_liquids import pure_liquids as pure_liquids
from .datasets.sources import at_hand as at_hand  # TEMPORARY
from .datasets.sources import is_available_locally as is_available_locally
from .datasets.splits import build_pair_groups as build_pair_groups
from .datasets.splits import draw_folds as draw_folds
from .datasets.splits import find_solvent_leaks as find_solvent_leaks
from .datasets.splits import leaves_tested_solvent as leaves_tested_solvent  # TEMPORARY
from .datasets.splits import pair_groups as pair_groups  # TEMPORARY
from .datasets.store import folds as folds  # TEMPORARY
from .datasets.store import load_folds as load_folds
from .datasets.store import pairs as pairs
from .datasets.store import source_rows as source_rows
from .errors import ConvergenceError as ConvergenceError
from .errors import DamagedFileError as DamagedFileError
from .errors import DataError as DataError
from .errors import InvalidInputError as InvalidInputError
from .errors import LabelsUnavailableError as LabelsUnavailableError
from .errors import MissingDependencyError as MissingDependencyError
from .errors import WorkerError as WorkerError
from .features.pcm import load_sigma_profiles as load_sigma_profiles
from .features.pcm import pcm as pcm
from .features.pcm import sigma_profiles as sigma_profiles  # TEMPORARY
from .features.published_sfeds import load_published_sfeds as load_published_sfeds
from .features.published_sfeds import published_sfeds as published_sfeds  # TEMPORARY
from .features.rism import RISM_DECIMALS as RISM_DECIMALS
from .features.rism import rism as rism
from .features.rism import rism_atoms as rism_atoms
from .features.rism import write_rism as write_rism
from .features.rism import write_rism_atoms as write_rism_atoms
from .identity.lookup import canonical as canonical
from .identity.lookup import canonical_column as canonical_column  # TEMPORARY
from .identity.lookup import canonical_pairs as canonical_pairs  # TEMPORARY
from .identity.lookup import canonicalise_column as canonicalise_column
from .identity.lookup import canonicalise_pairs as canonicalise_pairs
from .identity.lookup import feature_smiles as feature_smiles
from .identity.lookup import identify as identify
from .identity.molecule_table import molecules as molecules
from .identity.smiles import read_smiles as read_smiles
from .identity.stereochemistry import find_inverted_bridgeheads as find_inverted_bridgeheads
from .identity.stereochemistry import inside_out as inside_out  # TEMPORARY
from .solvents.density import solvent_density as solvent_density
from .solvents.density import solvent_expansivity as solvent_expansivity
from .solvents.density import solvent_number_density as solvent_number_density
from .solvents.names import find_solvent as find_solvent
from .solvents.table import liquid_range as liquid_range
from .solvents.table import solvent_properties as solvent_properties
from .solvents.table import solvents as solvents
