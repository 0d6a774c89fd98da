package detect

import (
	"bytes"
	"regexp"
	"slices"

	"belay/internal/lazyregexp"
	"belay/privacy/internal/word"
)

// The rules in this file know a password by its position: among the arguments
// of XML-RPC or JSON-RPC, or after the account in a terse form. They run before the other rules.

var (
	xmlMethod   = lazyregexp.New(`^methodName(?:</name>\s*<value>\s*(?:<string)?)?>\s*([\w./-]+)\s*<`)
	xmlArgument = lazyregexp.New(`<value>\s*(?:<(?:string|int|i4)>([^<]*)|([^<]*)</value>|<string ?/>)` +
		`|<struct>|</params>|</data>`)
	jsonMethod   = lazyregexp.New(`^"method"\s*:\s*"([\w./-]+)"[^\[\]]*"(?:params|args|arguments)"\s*:\s*\[`)
	jsonArgument = lazyregexp.New(`"((?:[^"\\]|\\.)*)"|(\d+)|[\[\]{]`)

	loginMethods = word.NewList(`login logon signin auth authenticate authorize password passwd`)
)

// findRPCPasswords reads the calls in a text that starts as a remote procedure call does.
func findRPCPasswords(s *scanner) {
	switch opening := s.near(0, 2*nearby); {
	case bytes.Contains(opening, []byte("<methodCall")):
		readCalls(s, "methodName", xmlMethod(), xmlArgument())
	case bytes.Contains(opening, []byte(`"method"`)):
		readCalls(s, `"method"`, jsonMethod(), jsonArgument())
	}
}

// readCalls tries the pattern of a method at each place where field stands, since one call may wrap another.
func readCalls(s *scanner, field string, method, argument *regexp.Regexp) {
	for at := 0; ; at += len(field) {
		n := bytes.Index(s.text[at:], []byte(field))
		if n < 0 {
			return
		}
		at += n
		call := method.FindSubmatchIndex(s.near(at, 2*longestName))
		if call == nil {
			continue
		}
		for _, v := range passwordsAmong(s.text, s.text[at+call[2]:at+call[3]], argumentsAt(s.text, at+call[1], argument)) {
			s.hide(name{role: word.Password}, v.start, v.end)
		}
	}
}

// argumentsAt returns the first few strings and numbers of a call, up to the first argument of another kind.
func argumentsAt(t text, i int, argument *regexp.Regexp) (all []name) {
	const most = 5
	for _, m := range argument.FindAllSubmatchIndex(t.near(i, 2*nearby), most) {
		start, end := matchedGroup(m)
		if start < 0 && !word.Starts(t[i+m[0]:], "<value") {
			break
		}
		all = append(all, name{start: i + max(start, 0), end: i + max(end, 0)})
	}
	return all
}

// passwordsAmong returns the arguments that are passwords, by their position.
func passwordsAmong(t text, method []byte, arguments []name) []name {
	family, _, _ := bytes.Cut(method, []byte("."))
	switch string(family) {
	case "blogger": // its calls start with the client's key
		arguments = arguments[min(1, len(arguments)):]
		fallthrough
	case "wp", "metaWeblog", "mt": // ids, then the account, then its password
		account := slices.IndexFunc(arguments, func(v name) bool { return v.start < v.end && !word.Only(t.spelling(v), word.Digit) })
		if account >= 0 && account+1 < len(arguments) {
			return arguments[account+1 : account+2]
		}
	case "execute", "execute_kw": // Odoo: the database, the account's id, its password
		return arguments[min(2, len(arguments)):min(3, len(arguments))]
	}
	if !word.HasWord(method, loginMethods) {
		return nil
	}
	// A login mostly ends with the password, and starts with the account.
	var passwords []name
	for i, argument := range arguments {
		v := t.spelling(argument)
		isLast := i > 0 && i == len(arguments)-1 && len(v) > 3
		if isLast || word.SecretLike(v) && (i > 0 || word.RoleOf(method) == word.Password) && !IsDomain(v) {
			passwords = append(passwords, argument)
		}
	}
	return passwords
}

var terseLogin = lazyregexp.New(`\b(?:u|un|usr|user|login)(?:=[^&\s]*&|":"[^"]*",")p[aps]?(?:=([^&\s"<\\]+)|":"([^"]+))`)

// findTerseLogin reads the password in u=…&p=…, where only the account's field before it says what p is.
func findTerseLogin(s *scanner) {
	opening := s.near(0, 2*nearby)
	if !bytes.Contains(opening, []byte("&p")) && !bytes.Contains(opening, []byte(`"u"`)) {
		return
	}
	if m := terseLogin().FindSubmatchIndex(opening); m != nil {
		start, end := matchedGroup(m)
		if word.SecretLike(opening[start:end]) && !word.Only(opening[start:end], word.Digit) {
			s.hide(name{role: word.Password}, start, end)
		}
	}
}
