package judge

import (
	"net/url"
	"slices"
	"strings"

	"belay/internal/httpmsg"
)

// HandsOff reports whether a response redirects to a signed address, as a download from object storage does.
func HandsOff(response httpmsg.Message) bool {
	_, isSigned := signedTarget(response)
	return isSigned
}

// signedTarget returns the file to which a response redirects with a signature: its address without what changes from one
// signing to the next.
func signedTarget(response httpmsg.Message) (file string, isSigned bool) {
	if response.Status()/100 != 3 {
		return "", false
	}
	to, err := url.Parse(response.Get("Location"))
	if err != nil {
		return "", false
	}
	var names []string
	for written, values := range to.Query() {
		switch name := strings.ToLower(written); {
		case strings.HasPrefix(name, "saml"): // a login
			return "", false
		case name == "sig" || strings.HasSuffix(name, "signature"):
			isSigned = true
		case slices.Contains([]string{"id", "file", "key", "path", "name"}, name):
			names = append(names, name+"="+values[0])
		}
	}
	slices.Sort(names)
	return strings.TrimSuffix(to.Path+"?"+strings.Join(names, "&"), "?"), isSigned
}
