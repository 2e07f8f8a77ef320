"""Tools for people who write rules: rules go in; test reports, traces and references come out.

The commands use the modules. The public names are the assertions for a test suite.
"""

from stipule.authoring.assertions import assert_examples, assert_fires, assert_valid

__all__ = ["assert_examples", "assert_fires", "assert_valid"]
