package active

import (
	"regexp"
	"slices"
	"strings"

	"belay/agent/internal/request"
	"belay/internal/httpmsg"
)

var (
	// Some sites change things on a GET. Taking a read for an action costs one more word from the tester.
	actionStem = regexp.MustCompile(`(?i)delete|remove|destroy|cancel|revoke|unsubscribe|deactivate|(?:log|sign)[_-]?(?:out|off)`)
	actionWord = regexp.MustCompile(`(?i)^(?:accept|activate|add|apply|approve|archive|ban|block|buy|checkout|clear|close|confirm|create|del|disable|drop|` +
		`enable|exec|execute|follow|grant|invite|kill|like|lock|merge|move|pay|publish|purchase|purge|reboot|redeem|refund|reject|rename|resend|reset|restart|` +
		`restore|run|save|send|set|shutdown|stop|submit|subscribe|terminate|toggle|transfer|trash|unblock|unfollow|unlink|unlock|update|verify|vote|wipe|withdraw|mutation)$`)
	// A word ends at a capital too, as in addItem.
	wordPattern = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)
	override    = regexp.MustCompile(`(?i)[?&]_method=|\nx-(?:http-)?method(?:-override)?:`)
)

// ChangesState reports whether sending a request again may change something, by its method or by how its URL reads.
func ChangesState(r request.Request) bool {
	target := httpmsg.Unescape(pathOf(r), true)
	return !slices.Contains([]string{"GET", "HEAD", "OPTIONS"}, r.Method) ||
		override.MatchString(target+"\n"+strings.Join(r.Headers, "\n")) ||
		actionStem.MatchString(target) || slices.ContainsFunc(wordPattern.FindAllString(target, -1), actionWord.MatchString)
}

// pathOf returns the path and query, also of a request line with a whole URL.
func pathOf(r request.Request) string {
	return httpmsg.Message{Line: r.Method + " " + r.Target + " HTTP/1.1"}.Path()
}
