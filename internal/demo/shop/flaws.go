package shop

// A Flaw is one that is planted in the shop, and absent from its hardened twin.
type Flaw struct {
	Name   string
	CWE    int
	Path   string // how the paths that show it start
	Active bool   // only an active check can prove it
}

// Flaws lists them. The demo's first browsing leaves out the invoices and the staff page.
func Flaws() []Flaw {
	return []Flaw{
		{"a session cookie that scripts can read", 1004, "/login", false},
		{"a credential in a URL", 598, "/newsletter", false},
		{"a key in a script", 798, "/static/app.js", false},
		{"a stack trace", 209, "/api/orders/", false},
		{"input reflected unescaped", 79, "/search", false},
		{"any origin may read with credentials", 942, "/api/me", false},
		{"a redirect to anywhere", 601, "/go", true},
		{"another customer's order", 639, "/api/orders/", true},
		{"an invoice with no login", 306, "/api/invoices/", true},
		{"a database error on a quote", 89, "/search", true},
		{"a 403 that a header gets round", 863, "/admin", true},
	}
}
