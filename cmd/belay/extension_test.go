//go:build unix

package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"belay/internal/burptest"
	"belay/internal/httpmsg"
	"belay/internal/porttest"
	"belay/internal/record"
	"belay/internal/store"
)

func TestRealTrafficArrivesThroughTheExtensionByteForByte(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	burp := burptest.Start(t, burptest.Options{Home: home})
	var traffic []httpmsg.Exchange
	for _, name := range []string{"gitea", "django", "wordpress", "oidc", "weak"} {
		traffic = append(traffic, recording(t, name)...)
	}
	for _, x := range traffic {
		burp.Hold(x)
	}
	wantInOrder(t, "the sync", string(belay(t, home, "sync")), fmt.Sprint(len(traffic), " added"))
	st, err := store.Open(t.Context(), filepath.Join(home, "engagements", "default"))
	must(t, err)
	defer func() { must(t, st.Close()) }()
	for i, want := range traffic {
		x, err := st.Exchanges.Get(t.Context(), int64(i+1))
		must(t, err)
		if !bytes.Equal(x.Request, want.Request) || !bytes.Equal(x.Response, want.Response) || x.Partial.Any() ||
			x.Target != want.Target || x.Guessed || x.Time.UnixMilli() != want.Time.UnixMilli() {
			t.Fatalf("#%d is not as Burp has it: %.100q", x.ID, x.Request)
		}
	}
	wantInOrder(t, "the row", string(belay(t, home, "history", "--json", "~burp 8")), `{"id":7,`, `"burp_number":8`)
}

func TestAPaneFindsTheExtensionAndTakesASelection(t *testing.T) {
	t.Parallel()
	for _, width := range []int{50, 120} {
		t.Run(strconv.Itoa(width), func(t *testing.T) {
			home := t.TempDir()
			burp := burptest.Start(t, burptest.Options{Home: home})
			traffic := recording(t, "gitea")[:20]
			p := openPane(t, width, 40, home)
			p.sees("Burp ● 0")
			for _, x := range traffic {
				burp.Browse(x)
			}
			p.sees("Burp ● 20")
			p.types("what about")
			burp.Do(record.New("select").WithNumbers("id", 8, 9))
			p.sees("from Burp: #7 and 1 more", "what about @7 @8")
			p.presses("Tab", "/")
			p.types("~burp 22")
			p.sees("─ 1/1", "#19", "Burp 22")

			burp.Kill()
			p.sees("Burp down")
			burp.Restart().Browse(traffic[0])
			p.sees("Burp ● 21")
		})
	}
}

func TestAPastedLineReachesABurpWithAnotherHome(t *testing.T) {
	t.Parallel()
	home := writeSettings(t, "")
	burp := burptest.Start(t, burptest.Options{Home: t.TempDir()})
	burp.Hold(recording(t, "django")[0])
	url := burp.URL()
	line, err := os.ReadFile(filepath.Join(burp.Home, "links", url[strings.LastIndex(url, ":")+1:]+".link"))
	must(t, err)
	for _, misplaced := range [][]string{{"--burp", string(line), "sync"}, {"link", string(line)}} {
		out, err := commandIn(home, "belay", misplaced...).CombinedOutput()
		if err == nil || !bytes.Contains(out, []byte("run belay link")) || bytes.Contains(out, line[8:40]) {
			t.Errorf("a line as an argument: %v, %s", err, out)
		}
	}
	link := commandIn(home, "belay", "link")
	link.Stdin = bytes.NewReader(line)
	out, err := link.CombinedOutput()
	must(t, err)
	wantInOrder(t, "belay link", string(out), "Burp answers at "+url)
	burp.Restart()
	wantInOrder(t, "the sync", string(belay(t, home, "--burp", url, "sync")), "1 added")
}

func TestTheSelfTestPassesAndCanFail(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	burp := burptest.Start(t, burptest.Options{Home: home})
	private := recording(t, "gitea")[0]
	burp.Hold(private)
	burp.SetScope(private.Target.URL("/"))
	listener := func(url string) {
		must(t, os.WriteFile(filepath.Join(home, "config.toml"), fmt.Appendf(nil, "burp.proxy = %q", url), 0o600))
	}
	listener(burp.Listener)
	report := string(belay(t, home, "doctor", "--self-test"))
	wantInOrder(t, "the report", report, "ok   versions", "ok   history  1 rows", "ok   scope    includes: 1", "ok   lists",
		"ok   bytes", "ok   redirect", "ok   http/1", "ok   http/2", "ok   new row")
	if strings.Contains(report, private.Target.Host) || strings.Contains(report, "Fake project") {
		t.Errorf("the report tells of the client:\n%s", report)
	}
	wantInOrder(t, "the sync", string(belay(t, home, "sync")), "1 added")

	listener(porttest.Free(t))
	burp.SetSessionRule("Cookie", "a=b", true)
	out, err := commandIn(home, "belay", "doctor", "--self-test").CombinedOutput()
	if err == nil {
		t.Error("the self-test passed")
	}
	wantInOrder(t, "the report", string(out), "FAIL bytes", "(Cookie)", "reported that rightly: true",
		"FAIL new row", "2 checks failed")
}
