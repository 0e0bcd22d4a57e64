//! The virtual GPU: from IR to results.
