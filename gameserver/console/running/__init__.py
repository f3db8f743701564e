"""Running the site: its work, clinics, accounts, settings and audit trail."""
