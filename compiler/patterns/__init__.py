"""Terms and patterns go in; what Hyperscan scans for and the kernel confirms comes out."""
