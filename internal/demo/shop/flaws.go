package shop

// A Flaw is a weakness that is planted in the shop, and absent from its hardened twin.
type Flaw struct {
	Name   string
	CWE    int
	Path   string // how the paths that show it start
	Active bool   // only an active check can prove it
}

// Flaws lists the flaws. The demo's first browsing leaves out the invoices and the staff page.
func Flaws() []Flaw {
	return []Flaw{
		{Name: "a session cookie that scripts can read", CWE: 1004, Path: "/login"},
		{Name: "a credential in a URL", CWE: 598, Path: "/newsletter"},
		{Name: "a key in a script", CWE: 798, Path: "/static/app.js"},
		{Name: "a stack trace", CWE: 209, Path: "/api/orders/"},
		{Name: "input reflected unescaped", CWE: 79, Path: "/search"},
		{Name: "any origin may read with credentials", CWE: 942, Path: "/api/me"},
		{Name: "a redirect to anywhere", CWE: 601, Path: "/go", Active: true},
		{Name: "another customer's order", CWE: 639, Path: "/api/orders/", Active: true},
		{Name: "an invoice with no login", CWE: 306, Path: "/api/invoices/", Active: true},
		{Name: "a database error on a quote", CWE: 89, Path: "/search", Active: true},
		{Name: "a 403 that a header gets round", CWE: 863, Path: "/admin", Active: true},
	}
}
