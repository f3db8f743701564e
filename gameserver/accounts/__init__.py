"""People, clinics, roles, tokens, the site's settings and the audit trail."""
