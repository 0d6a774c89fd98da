package readable

import (
	"belay/internal/readable/page"
	"belay/privacy"
)

// ListPages returns the listings of two redacted responses, by which they are compared. It reports false unless both are
// pages, and at least one is too long for a view to show it as it is.
func ListPages(a, b Exchange) (_, _ page.Listing, ok bool) {
	bodyOf := func(response privacy.Clean) body {
		return newMessage(newSource(response), span{0, length(response)}, false).readBody()
	}
	x, y := bodyOf(a.Response), bodyOf(b.Response)
	for _, one := range []body{x, y} {
		if one.takesPath() || !one.isPage() || max(x.size(), y.size()) <= smallBody {
			return page.Listing{}, page.Listing{}, false
		}
	}
	return page.List(x.slice(x.span), page.Options{URL: a.URL, IsXML: x.isXML()}),
		page.List(y.slice(y.span), page.Options{URL: b.URL, IsXML: y.isXML()}), true
}
