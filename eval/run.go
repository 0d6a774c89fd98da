package eval

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"belay/config"
	"belay/privacy"
)

// defaultReply is the most tokens of one reply, for a backend whose settings give no limit.
const defaultReply = 4096

// A Run is the arguments of the eval task.
type Run struct {
	Settings string   // the file with the backend; nothing else is taken from it
	Backend  string   // its name there; "" for the file's own choice
	Modes    []string // of privacy
	Jobs     []string // names of jobs or applications; none for all
	Limit    time.Duration
	Folder   string // for the report
}

// Play plays the jobs in each mode. After each it prints a row and saves the report.
func (r Run) Play(t *testing.T, rows io.Writer) *Report {
	player, err := r.player()
	must(t, err)
	modes, err := r.modes()
	must(t, err)
	starters, err := r.starters()
	must(t, err)
	report := &Report{Kind: player.Backend.Kind, Model: player.Backend.Model}
	for _, starter := range starters {
		ran := t.Run(starter.Name, func(t *testing.T) {
			application := starter.Start(t)
			jobs, err := r.jobsOf(starter.Name, application.Jobs)
			must(t, err)
			// One mode's requests start alike, so in this order a backend's cache saves the most.
			for _, mode := range modes {
				for _, job := range jobs {
					result := player.Play(t, application, job, mode)
					if len(report.Results) == 0 && result.Rounds == 0 {
						t.Fatalf("the backend gave no reply: %s; try it with belay doctor", strings.Join(result.Errors, "; "))
					}
					report.Add(result)
					must(t, report.Save(r.Folder))
					_, _ = fmt.Fprintln(rows, result)
				}
			}
		})
		if !ran && len(report.Results) == 0 {
			break
		}
	}
	return report
}

func (r Run) player() (Player, error) {
	if _, err := os.Stat(r.Settings); err != nil {
		return Player{}, fmt.Errorf("%w; set SETTINGS to a settings file with a backend", err)
	}
	settings, err := config.Load(r.Settings)
	if err != nil {
		return Player{}, err
	}
	settings.Discover(config.Paths{Settings: r.Settings})
	if err := settings.Choose(cmp.Or(r.Backend, settings.Backend)); err != nil {
		return Player{}, err
	}
	backend, found := settings.Backends[settings.Backend]
	switch {
	case !found:
		return Player{}, errors.New("no model is chosen; set BACKEND to the name of a table under [backends]")
	case backend.ViaProxy || backend.Kind == "burp-ai":
		return Player{}, errors.New("the eval runs without Burp; choose a backend that does not go through it")
	}
	backend.MaxTokens = cmp.Or(backend.MaxTokens, defaultReply)
	own, err := config.Locate("default")
	return Player{Backend: backend, MasterKey: own.MasterKey, Limit: r.Limit}, err
}

func (r Run) modes() (modes []privacy.Mode, err error) {
	for _, name := range r.Modes {
		mode, err := privacy.ParseMode(name)
		if err != nil {
			return nil, err
		}
		modes = append(modes, mode)
	}
	return modes, nil
}

// starters returns the applications that have a chosen job.
func (r Run) starters() ([]Starter, error) {
	all := Starters()
	var chosen []string
	for _, name := range r.Jobs {
		application, _, _ := strings.Cut(name, "/")
		if !slices.ContainsFunc(all, func(s Starter) bool { return s.Name == application }) {
			return nil, unknownJob(name)
		}
		chosen = append(chosen, application)
	}
	return slices.DeleteFunc(all, func(s Starter) bool { return chosen != nil && !slices.Contains(chosen, s.Name) }), nil
}

// jobsOf returns the chosen ones among an application's jobs.
func (r Run) jobsOf(application string, all []Job) ([]Job, error) {
	for _, name := range r.Jobs {
		if strings.HasPrefix(name, application+"/") && !slices.ContainsFunc(all, func(j Job) bool { return j.Name == name }) {
			return nil, unknownJob(name)
		}
	}
	if len(r.Jobs) == 0 || slices.Contains(r.Jobs, application) {
		return all, nil
	}
	return slices.DeleteFunc(slices.Clone(all), func(j Job) bool { return !slices.Contains(r.Jobs, j.Name) }), nil
}

func unknownJob(name string) error {
	return fmt.Errorf("there is no job or application %q; go doc ./eval lists them", name)
}
