package local

import (
	"regexp"
	"slices"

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

// ReadsLikeAction reports whether a request may change something whatever its method, by its path and query and its header lines.
func ReadsLikeAction(path, headers string) bool {
	path = httpmsg.Unescape(path, true)
	return override.MatchString(path+"\n"+headers) ||
		actionStem.MatchString(path) || slices.ContainsFunc(wordPattern.FindAllString(path, -1), actionWord.MatchString)
}
