"""The 3D-RISM solver for a rigid solute; docs/rism3d.md is its manual."""
