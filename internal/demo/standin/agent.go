package standin

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strings"
	"time"

	"belay/internal/httpmsg"
)

// Agent holds burp-ai-agent's settings. In the zero value privacy is OFF and every tool may run.
type Agent struct {
	Privacy      string // "BALANCED" or "STRICT"; anything else is OFF
	HistoryLimit int    // items a page; 20 if zero
	PageLimit    int    // bytes a result; 2 MiB if zero
	Preprocess   bool   // includeUnpreprocessedResponse is forbidden
	OldestFirst  bool
	Determinism  bool     // the history is sorted by request
	Disabled     []string // tools
	UnsafeOff    bool
	ScopeOnly    bool
	BApp         bool     // the BApp Store build
	Busy         bool     // other calls fill its limit
	Distrusts    []string // hosts whose certificates fail its check
	Token        string   // external mode, with TLS
	// Analyze answers ai_analyze. It may block.
	Analyze func(ctx context.Context, text string, maxTokens int) (answer string, isError bool)
}

func (agent *Agent) pageLimit() int { return cmp.Or(agent.PageLimit, 2<<20) }

// run runs a tool if the settings allow it, and then redacts and cuts its answer.
func (agent *Agent) run(t tool, a arguments, inScope func(url string) bool) (text string, isError bool) {
	url := a.target().URL(cmp.Or(a.PseudoHeaders[":path"], httpmsg.Parse([]byte(a.Content)).Path()))
	switch limit := cmp.Or(agent.HistoryLimit, 20); {
	case slices.Contains(agent.Disabled, a.tool):
		return "Tool disabled: " + a.tool, true
	case t.unsafe && agent.UnsafeOff:
		return "Unsafe mode is disabled for tool: " + a.tool + ". Enable global unsafe mode or explicitly allow this tool.", true
	case agent.Busy:
		return "Too many concurrent MCP requests.", true
	case a.tool == "proxy_http_history" && a.Count > limit:
		return fmt.Sprintf("Requested count %d exceeds MCP proxy history limit %d. Reduce count.", a.Count, limit), true
	case t.scoped && agent.ScopeOnly && !inScope(url):
		return "Refused: " + url + " is out of scope (mcpScopeOnly=true). Use scope_include to add it.", false
	case a.tool == "ai_analyze" && agent.Analyze != nil:
		return agent.Analyze(a.running, a.Text, a.MaxOutputTokens)
	}
	text = agent.redact(t.run(a))
	if limit := agent.pageLimit(); len(text) > limit {
		text = fmt.Sprintf("%s... (truncated %d bytes to %d bytes)", strings.ToValidUTF8(text[:limit], "\uFFFD"), len(text), limit)
	}
	return text, false
}

// redact runs over the finished text, so in JSON it misses headers and eats escapes.
func (agent *Agent) redact(text string) string {
	if agent.Privacy != "BALANCED" && agent.Privacy != "STRICT" {
		return text
	}
	for _, rule := range [][2]string{
		{`(?im)^((set-)?cookie):[^\r\n]+`, "$1: [STRIPPED]"},
		{`(?im)^(authorization|x-api-key|x-csrf-token):[^\r\n]+`, "$1: [REDACTED]"},
		{`(?i)(bearer|basic)\s+[\w.~+/=-]+`, "$1 [REDACTED]"},
		{`\beyJ[\w-]+\.[\w-]+\.[\w-]+`, "[JWT_REDACTED]"},
		{`(?im)(^|[?&])(access_token|token|key|password|sid|code)=[^&\s"'<>]+`, "$1$2=[REDACTED]"},
		{`(?i)("(access_token|token|password)"\s*:\s*)"[^"]*"`, `$1"[REDACTED]"`},
	} {
		text = regexp.MustCompile(rule[0]).ReplaceAllString(text, rule[1])
	}
	if agent.Privacy == "STRICT" {
		text = regexp.MustCompile(`(?im)^host: *\S+`).ReplaceAllStringFunc(text, func(line string) string {
			return fmt.Sprintf("Host: host-%.6x.local", sha256.Sum256([]byte(line)))
		})
	}
	return text
}

func preprocess(response []byte) []byte {
	const longest, first, last = 20 << 10, 4 << 10, 2 << 10
	switch m := httpmsg.Parse(response); {
	case strings.HasPrefix(m.MediaType(), "image/"):
		return fmt.Appendf(nil, "%s[Content-Type: %s - Binary content filtered out, original size: %d bytes]",
			m.Head, m.MediaType(), len(m.Body))
	case len(m.Body) > longest:
		return fmt.Appendf(nil, "%s%s\n[SNIP - %d bytes truncated]\n%s",
			m.Head, m.Body[:first], len(m.Body)-first-last, m.Body[len(m.Body)-last:])
	}
	return response
}

// withSelfSignedTLS makes a certificate as the extension does: self-signed, and naming no host.
func withSelfSignedTLS(listener net.Listener) (secure net.Listener, der []byte, err error) {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "burp-mcp"}, NotAfter: time.Now().AddDate(1, 0, 0)}
	der, err = x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		return nil, nil, errors.Join(err, listener.Close())
	}
	certificate := tls.Certificate{Certificate: [][]byte{der}, PrivateKey: private}
	return tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}}), der, nil
}
