package supervisor

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"belay/agent/internal/backend"
)

// flaky fails with each of its errors in turn, and then answers.
type flaky struct {
	backend.Backend
	errs     []error
	speaks   bool // before it fails
	attempts int
}

func (f *flaky) Stream(_ context.Context, _ backend.Request, emit func(backend.Delta)) (backend.Reply, error) {
	f.attempts++
	if f.attempts > len(f.errs) {
		return backend.Reply{Text: "fine"}, nil
	}
	if f.speaks {
		emit(backend.Delta{Text: "so"})
	}
	return backend.Reply{}, f.errs[f.attempts-1]
}

func busy(times int) []error {
	return slices.Repeat([]error{&backend.Failure{Message: "busy", Cause: backend.Transient}}, times)
}

func quiet() Options { return Options{Changed: func(State, string) {}} }

func ask(ctx context.Context, s *Supervisor, b backend.Backend) (delays []time.Duration, err error) {
	_, err = s.Stream(ctx, b, backend.Request{}, func(backend.Delta) {}, func(r Retry) { delays = append(delays, r.Delay) })
	return delays, err
}

func TestRetries(t *testing.T) {
	const ms = time.Millisecond
	after := func(d time.Duration) []error {
		return []error{&backend.Failure{Message: "busy", Cause: backend.Transient, After: d}}
	}
	for name, c := range map[string]struct {
		b      flaky
		delays []time.Duration
		fails  bool
	}{
		"passing fault":   {b: flaky{errs: busy(4)}, delays: []time.Duration{500 * ms, 1000 * ms, 1500 * ms, 2000 * ms}},
		"Retry-After":     {b: flaky{errs: after(7 * time.Second)}, delays: []time.Duration{7 * time.Second}},
		"too long a wait": {b: flaky{errs: after(time.Hour)}, fails: true},
		"after output":    {b: flaky{errs: busy(1), speaks: true}, fails: true},
		"wrong key":       {b: flaky{errs: []error{&backend.Failure{Message: "401"}}}, fails: true},
	} {
		synctest.Test(t, func(t *testing.T) {
			start, total := time.Now(), time.Duration(0)
			delays, err := ask(t.Context(), New(quiet()), &c.b)
			for _, d := range delays {
				total += d
			}
			if !slices.Equal(delays, c.delays) || (err != nil) != c.fails || time.Since(start) != total {
				t.Errorf("%s: delays %v in %v, error %v", name, delays, time.Since(start), err)
			}
		})
	}
}

func TestTheBreakerOpensAndOneProbeDecides(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, b := New(quiet()), &flaky{errs: busy(6)}
		step := func(wait time.Duration, attempts int, want State) {
			t.Helper()
			time.Sleep(wait)
			_, err := ask(t.Context(), s, b)
			state, _ := s.State()
			if b.attempts != attempts || state != want || want == Crashed && !strings.Contains(err.Error(), "busy") {
				t.Fatalf("%d attempts, state %s, error %v", b.attempts, state, err)
			}
		}
		step(0, 5, Crashed)
		step(29*time.Second, 5, Crashed)
		step(2*time.Second, 6, Crashed)
		step(time.Second, 6, Crashed)
		s.Restart()
		step(0, 7, Idle)
	})
}

func TestHealthFollowsAServerThatSomeoneElseRuns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var up atomic.Bool
		o := quiet()
		o.Health = func(context.Context) error {
			if up.Load() {
				return nil
			}
			return errors.New("nothing answers")
		}
		s := New(o)
		defer s.Close()
		s.Watch()
		for _, want := range []State{Idle, Running, Crashed, Running} {
			up.Store(want == Running)
			time.Sleep(s.timing.healthInterval + time.Millisecond)
			if state, problem := s.State(); state != want || (problem == "") != (want == Running) {
				t.Fatalf("%s (%s), want %s", state, problem, want)
			}
		}
	})
}

// shell returns a supervisor of a script, which is healthy once it has written its id to $1.
func shell(t *testing.T, script string) (s *Supervisor, pid func() int) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("there is no sh")
	}
	file := filepath.Join(t.TempDir(), "pid")
	pid = func() int {
		text, _ := os.ReadFile(file)
		id, _ := strconv.Atoi(strings.TrimSpace(string(text)))
		return id
	}
	o := quiet()
	o.Start = []string{"sh", "-c", script, "sh", file}
	o.Health = func(context.Context) error {
		return exec.Command("sh", "-c", `[ "$1" != 0 ] && kill -0 "$1"`, "sh", strconv.Itoa(pid())).Run()
	}
	s = New(o)
	s.timing = timing{healthInterval: 50 * time.Millisecond, startingInterval: 10 * time.Millisecond, firstBackoff: time.Millisecond}
	t.Cleanup(s.Close)
	return s, pid
}

func TestAKilledServerComesBackAndEndsWithBelay(t *testing.T) {
	t.Parallel()
	s, pid := shell(t, `echo $$ >"$1"; exec sleep 600`)
	if err := s.Ready(t.Context()); err != nil {
		t.Fatal(err)
	}
	first, _ := os.FindProcess(pid())
	if err := first.Kill(); err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(time.Minute); pid() == first.Pid || pid() == 0; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the server did not come back")
		}
	}
	if err := s.Ready(t.Context()); err != nil {
		t.Fatal(err)
	}
	s.Close()
	if s.Health(t.Context()) == nil {
		t.Error("the server outlived belay")
	}
}

func TestACrashLoopStopsUntilARestart(t *testing.T) {
	t.Parallel()
	s, _ := shell(t, `[ -e "$1.fixed" ] || { echo no such model >&2; exit 3; }; echo $$ >"$1"; exec sleep 600`)
	err := s.Ready(t.Context())
	runs, _ := s.Runs()
	if err == nil || !strings.Contains(err.Error(), "exit code 3 (no such model); belay gave up") ||
		len(runs) != maxCrashes || runs[0].Exit != 3 {
		t.Fatalf("%v, after %+v", err, runs)
	}
	if err := os.WriteFile(s.Start[4]+".fixed", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	s.Restart()
	if err := s.Ready(t.Context()); err != nil {
		t.Error(err)
	}
}

func TestAProgramThatBelayStoppedHasNotCrashed(t *testing.T) {
	for stopped, want := range map[bool]State{true: Idle, false: Crashed} {
		s := New(quiet())
		s.RecordRun(backend.Run{Exit: -1, Stopped: stopped})
		_, err := ask(t.Context(), s, &flaky{errs: []error{backend.ErrTooLong}})
		if state, _ := s.State(); err == nil || state != want {
			t.Errorf("stopped %v: state %s, error %v", stopped, state, err)
		}
	}
}
