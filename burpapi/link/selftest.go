package link

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"belay/burpapi"
	"belay/burpapi/internal/align"
	"belay/internal/httpmsg"
	"belay/internal/record"
	"belay/internal/scope"
	"belay/internal/wait"
)

const trialTimeout = 15 * time.Second

// A selfTest checks, in a real Burp, what Burp's manual leaves open and belay relies on. It prints only counts and times.
type selfTest struct {
	link       *link
	attachment *attachment
	target     *trialTarget
	browser    burpapi.Sender
}

func (l *link) selfTest(ctx context.Context, browser burpapi.Sender, report func(burpapi.Trial)) error {
	a, err := l.attach(ctx)
	if err != nil {
		return err
	}
	target, err := startTrialTarget()
	if err != nil {
		return err
	}
	defer target.close()
	s := selfTest{link: l, attachment: a, target: target, browser: browser}
	for _, trial := range []struct {
		name string
		run  func(context.Context) (string, error)
	}{
		{"versions", s.versions}, {"history", s.history}, {"scope", s.scope}, {"lists", s.lists}, {"bytes", s.exactBytes},
		{"redirect", s.redirect}, {"http/1", s.protocol("HTTP/1.1", "http/1.1")}, {"http/2", s.protocol("HTTP/2", "h2")},
		{"new row", s.newRow},
	} {
		limited, cancel := context.WithTimeout(ctx, trialTimeout)
		found, err := trial.run(limited)
		cancel()
		if ctx.Err() != nil {
			return ctx.Err()
		}
		report(burpapi.Trial{Name: trial.name, Found: found, Err: err})
	}
	return nil
}

func (s selfTest) versions(context.Context) (string, error) {
	hello := s.attachment.hello
	if s.attachment.project() == "" {
		return "", errors.New("this Burp gives its project no id; upgrade it to 2025.12 or later")
	}
	return fmt.Sprintf("%.80s; Java %.20s on %.40s; link %d; Professional: %t; AI: %t", hello.Text("burp"),
		hello.Text("java"), hello.Text("system"), protocolVersion, hello.Flag("professional"), hello.Flag("ai")), nil
}

func (s selfTest) history(ctx context.Context) (string, error) {
	const sampled = 200
	started := time.Now()
	index, err := readIndex(ctx, s.attachment, 0, nil)
	if err != nil {
		return "", err
	}
	took := time.Since(started)
	var read, faulty, edited int
	sample := index[max(0, len(index)-sampled):]
	err = eachRow(ctx, s.attachment, sample, func(row align.Row, r *record.Record) error {
		read++
		if len(row.Request) == 0 || row.Guessed || row.Time.IsZero() {
			faulty++
		}
		if r.Bytes("unedited") != nil {
			edited++
		}
		return nil
	})
	if err == nil && (faulty > 0 || read < len(sample)) {
		err = fmt.Errorf("of the newest %d rows, %d came, and %d of those lack a request, a target or a time",
			len(sample), read, faulty)
	}
	return fmt.Sprintf("%d rows listed in %s; the newest %d are whole, and Burp edited %d of them",
		len(index), took.Round(time.Millisecond), read, edited), err
}

func (s selfTest) scope(ctx context.Context) (string, error) {
	options, err := scopeIn(ctx, s.attachment, record.New("scope"))
	if err != nil {
		return "", fmt.Errorf("it cannot be read by itself, so belay reads all the project's options for it: %w", err)
	}
	rules, err := scope.FromBurp(options)
	return fmt.Sprintf("includes: %d; excludes: %d; unreadable: %d",
		len(rules.Rules().Include), len(rules.Rules().Exclude), len(rules.Problems())), err
}

func (s selfTest) lists(ctx context.Context) (string, error) {
	calls := []string{"sockets", "journal", "organizer"}
	if s.attachment.hello.Flag("professional") {
		calls = append(calls, "issues")
	}
	counts := map[string]int{}
	for _, call := range calls {
		_, err := s.attachment.read(ctx, record.New(call), func(r *record.Record) error {
			counts[cmp.Or(r.Text("origin"), r.Kind)]++
			return nil
		})
		if err != nil {
			return "", fmt.Errorf("%s: %w", call, err)
		}
	}
	return fmt.Sprintf("WebSocket messages: %d; from Repeater: %d; sent to belay: %d; in the Organizer: %d; issues: %d",
		counts["message"], counts["repeater"], counts["selection"], counts["item"], counts["issue"]), nil
}

// send has Burp send a request to the trial's target, and returns what came of it at both ends.
func (s selfTest) send(ctx context.Context, tls bool, request []byte) (burpapi.Response, []visit, error) {
	response, err := sender{s.link}.Send(ctx, s.target.address(tls), request)
	visits := s.target.takeVisits()
	if len(visits) == 0 {
		return response, nil, errors.Join(err, errors.New("nothing came to the test's server on 127.0.0.1, "+
			"which Burp cannot reach from another machine or through an upstream proxy"))
	}
	return response, visits, err
}

func (s selfTest) exactBytes(ctx context.Context) (string, error) {
	request := s.target.request("/bytes", "HTTP/1.1")
	response, visits, err := s.send(ctx, false, request)
	switch {
	case err != nil:
		return "", err
	case !bytes.Equal(response.Bytes, trialResponse("/bytes")):
		return "", errors.New("the response did not arrive as it was written")
	case !bytes.Equal(visits[0].request, request):
		return "", fmt.Errorf("the request was changed in Burp (%s); the extension reported that rightly: %t",
			burpapi.ChangesTo(request, visits[0].request), bytes.Equal(visits[0].request, response.Request))
	case response.Request != nil:
		return "", fmt.Errorf("the request arrived unchanged, but Burp reported changes (%s)",
			burpapi.ChangesTo(request, response.Request))
	}
	return "a request and a response with all 256 bytes passed unchanged", nil
}

func (s selfTest) redirect(ctx context.Context) (string, error) {
	_, visits, err := s.send(ctx, false, s.target.request("/redirect", "HTTP/1.1"))
	if len(visits) > 1 {
		err = fmt.Errorf("one send made %d requests", len(visits))
	}
	return "not followed", err
}

// protocol returns a trial of what Burp agrees on with a server that offers both protocols. Only the handshake counts.
func (s selfTest) protocol(version, wanted string) func(context.Context) (string, error) {
	return func(ctx context.Context) (string, error) {
		_, visits, err := s.send(ctx, true, s.target.request("/protocol", version))
		if len(visits) == 0 {
			return "", err
		}
		if used := cmp.Or(visits[len(visits)-1].protocol, "http/1.1"); used != wanted {
			return "", fmt.Errorf("a request in %s left as %s", version, used)
		}
		return "left as " + version + ", over TLS", nil
	}
}

// newRow browses through Burp's listener, and waits for the extension's news of that. No engagement stores the row.
func (s selfTest) newRow(ctx context.Context) (string, error) {
	before, err := readIndex(ctx, s.attachment, 0, nil)
	if err != nil {
		return "", err
	}
	var newest int64
	if len(before) > 0 {
		newest = before[len(before)-1].number
	}
	s.attachment.take(historyNews)
	if _, err := s.browser.Send(ctx, s.target.address(false), s.target.request("/row", "HTTP/1.1")); err != nil {
		return "", fmt.Errorf("%w; see that Intercept is off", err)
	}
	answered := time.Now()
	for wait.For(ctx, 2*time.Millisecond) == nil {
		if s.attachment.take(historyNews) == 0 {
			continue
		}
		if found, err := s.hasTrialRow(ctx, newest); found || err != nil {
			return fmt.Sprintf("announced and read %s after its response", time.Since(answered).Round(time.Millisecond)), err
		}
	}
	return "", errors.New("a request through the listener never showed up in the history; see that burp.proxy is this Burp's")
}

func (s selfTest) hasTrialRow(ctx context.Context, after int64) (found bool, err error) {
	index, err := readIndex(ctx, s.attachment, after, nil)
	if err != nil {
		return false, err
	}
	answered := slices.DeleteFunc(index, func(row listedRow) bool { return !row.answered })
	err = eachRow(ctx, s.attachment, answered, func(row align.Row, _ *record.Record) error {
		if row.Target != s.target.address(false) {
			return nil
		}
		found = true
		if !bytes.Equal(httpmsg.Parse(row.Request).Body, everyByte()) || !bytes.Equal(httpmsg.Parse(row.Response).Body, everyByte()) {
			return errors.New("the row does not hold the bytes that went through the listener")
		}
		return nil
	})
	return found, err
}
