//! Serial captures as boards really send them.
