package align

import (
	"slices"
	"strings"
	"unicode"

	"belay/internal/httpmsg"
)

// isBackground reports whether a browser or a system probably made a request by itself, such as a captive-portal
// probe or an update check. Those can be the same, byte for byte, in every project. A wrong "yes" costs one piece of
// evidence that a project is the same, and evidence.sameProject allows for a wrong "no".
func isBackground(host string, request httpmsg.Message) bool {
	for domain, more := host, true; more; _, domain, more = strings.Cut(domain, ".") {
		if isVendor(domain) {
			return true
		}
	}
	path, _, _ := strings.Cut(request.Path(), "?")
	switch path {
	case "/generate_204", "/gen_204", "/success.txt", "/canonical.html", "/hotspot-detect.html", "/library/test/success.html",
		"/connecttest.txt", "/ncsi.txt", "/check_network_status.txt":
		return true
	}
	words := strings.FieldsFunc(strings.ToLower(host+path), func(r rune) bool { return !unicode.IsLetter(r) })
	return slices.ContainsFunc(words, namesBackgroundTask) && !hasSession(request)
}

// isVendor knows the domains that browsers and systems contact by themselves.
func isVendor(domain string) bool {
	switch domain {
	case "firefox.com", "mozilla.com", "mozilla.net", "mozilla.org", "mozgcp.net", "getpocket.com", "openh264.org",
		"google.com", "googleapis.com", "gstatic.com", "gvt1.com", "gvt2.com", "pki.goog", "brave.com", "opera.com",
		"microsoft.com", "msedge.net", "msftconnecttest.com", "msftncsi.com", "windowsupdate.com", "bing.com", "msn.com",
		"apple.com", "ubuntu.com", "gnome.org", "lencr.org", "digicert.com", "portswigger.net", "burp", "burpsuite":
		return true
	}
	return false
}

func namesBackgroundTask(word string) bool {
	switch word {
	case "captive", "detectportal", "connectivity", "connectivitycheck", "probe", "update", "updates", "updater", "updatecheck",
		"safebrowsing", "telemetry", "ocsp", "crl":
		return true
	}
	return false
}

func hasSession(request httpmsg.Message) bool {
	return request.Get("Cookie") != "" || request.Get("Authorization") != ""
}
