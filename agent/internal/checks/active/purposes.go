package active

// Purposes says what each check looks for, by its name, in the words of a report for a client.
func Purposes() map[string]string {
	return map[string]string{
		Anonymous:    "Private content that is served with no login",
		Identity:     "One user's content that is served to another",
		IDs:          "Other users' records behind neighbouring ids",
		"reflection": "Reflected cross-site scripting",
		"quote":      "SQL injection",
		"xpath":      "XPath injection",
		"ldap":       "LDAP injection",
		"template":   "Server-side template injection",
		"traversal":  "Path traversal",
		"header":     "Injection of response headers",
		"redirect":   "Open redirects",
		"origin":     "CORS that trusts other sites",
		"jwt":        "JSON Web Tokens that are accepted with no signature",
		"csrf":       "Cross-site request forgery",
		"forbidden":  "Ways around a refusal with 403",
		Callback:     "Server-side request forgery, and external entities in XML",
	}
}
