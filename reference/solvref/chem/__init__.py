"""Three-dimensional structures of molecules: conformers, XYZ files, GFN2-xTB and spin."""
