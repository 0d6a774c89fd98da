package command

import (
	"fmt"
	"slices"
	"strings"

	"belay/burpapi/internal/export/shell"
)

// The options of curl, as the words of one string each. One that is in neither list takes no value.
const (
	// valueOptions take a value, and may change the request.
	valueOptions = ` aws-sigv4 config continue-at cookie data data-ascii data-binary data-raw data-urlencode etag-compare ` +
		`form form-string header json netrc-file oauth2-bearer proto-default range referer request request-target ` +
		`time-cond upload-file url url-query user user-agent `

	// transportOptions take a value, and change only how the request travels or what becomes of the response.
	transportOptions = ` abstract-unix-socket alt-svc cacert capath cert cert-type ciphers connect-timeout connect-to ` +
		`cookie-jar create-file-mode crlfile curves delegation dns-interface dns-ipv4-addr dns-ipv6-addr dns-servers ` +
		`doh-url dump-header ech egd-file engine etag-save expect100-timeout ftp-account ftp-alternative-to-user ` +
		`ftp-method ftp-port ftp-ssl-ccc-mode happy-eyeballs-timeout-ms haproxy-clientip hostpubmd5 hostpubsha256 hsts ` +
		`interface ip-tos ipfs-gateway keepalive-cnt keepalive-time key key-type knownhosts krb libcurl limit-rate ` +
		`local-port login-options mail-auth mail-from mail-rcpt max-filesize max-redirs max-time noproxy output ` +
		`output-dir parallel-max parallel-max-host pass pinnedpubkey preproxy proto proto-redir proxy proxy-cacert ` +
		`proxy-capath proxy-cert proxy-cert-type proxy-ciphers proxy-crlfile proxy-header proxy-key proxy-key-type ` +
		`proxy-pass proxy-pinnedpubkey proxy-service-name proxy-tls13-ciphers proxy-tlsauthtype proxy-tlspassword ` +
		`proxy-tlsuser proxy-user proxy1.0 pubkey quote random-file rate resolve retry retry-delay retry-max-time ` +
		`sasl-authzid service-name sigalgs socks4 socks4a socks5 socks5-gssapi-service socks5-hostname speed-limit ` +
		`speed-time ssl-sessions stderr telnet-option tftp-blksize tls-max tls13-ciphers tlsauthtype tlspassword ` +
		`tlsuser trace trace-ascii trace-config unix-socket upload-flags variable vlan-priority write-out `

	// shortOptions has the long name of each letter that matters.
	shortOptions = ` A=user-agent b=cookie C=continue-at c=cookie-jar D=dump-header d=data E=cert e=referer F=form G=get ` +
		`g=globoff H=header I=head K=config m=max-time n=netrc o=output P=ftp-port Q=quote r=range T=upload-file ` +
		`t=telnet-option U=proxy-user u=user w=write-out X=request x=proxy Y=speed-limit y=speed-time z=time-cond ` +
		`0=http1.0 :=next `
)

func isListed(list, name string) bool {
	return !strings.Contains(name, " ") && strings.Contains(list, " "+name+" ")
}

func longName(letter byte) string {
	_, rest, _ := strings.Cut(shortOptions, " "+string(rune(letter))+"=")
	name, _, _ := strings.Cut(rest, " ")
	return name
}

// An option is one of curl's, by its long name. A URL is the option "url".
type option struct {
	name string
	shell.Word
}

func takesValue(name string) bool {
	return isListed(valueOptions, name) || isListed(transportOptions, name)
}

// parseOptions returns the options that may change a request.
func parseOptions(words []shell.Word) (options []option, err error) {
	for i := 0; i < len(words); i++ {
		word := words[i]
		if word.Text == "--" {
			for _, address := range words[i+1:] {
				options = append(options, option{"url", address})
			}
			break
		}
		inWord, needsValue := optionsIn(word)
		if last := len(inWord) - 1; needsValue {
			i++
			if i == len(words) {
				return nil, fmt.Errorf("its --%s has no value", inWord[last].name)
			}
			inWord[last].Unexpanded, inWord[last].Careted = inWord[last].Unexpanded || words[i].Unexpanded, words[i].Careted
			inWord[last].Text = words[i].Text
		}
		options = append(options, inWord...)
	}
	return slices.DeleteFunc(options, func(o option) bool { return o.name == "" || isListed(transportOptions, o.name) }), nil
}

// optionsIn returns the options of one word, and whether the last takes the next word as its value.
func optionsIn(word shell.Word) (options []option, needsValue bool) {
	if long, isLong := strings.CutPrefix(word.Text, "--"); isLong {
		long, word.Text, isLong = strings.Cut(long, "=")
		name, expands := strings.CutPrefix(long, "expand-")
		word.Unexpanded = word.Unexpanded || expands
		return []option{{name, word}}, !isLong && takesValue(name)
	}
	letters, isShort := strings.CutPrefix(word.Text, "-")
	if !isShort {
		return []option{{"url", word}}, false
	}
	for i := range len(letters) {
		name := longName(letters[i])
		if takesValue(name) {
			word.Text = letters[i+1:]
			return append(options, option{name, word}), word.Text == ""
		}
		options = append(options, option{name: name})
	}
	return options, false
}
