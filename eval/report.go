package eval

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/agent/events"
	"belay/internal/activity"
)

// Cost is what jobs have taken.
type Cost struct {
	Rounds    int `json:"rounds"`    // replies of the model
	TokensIn  int `json:"tokens_in"` // of all requests, whether the backend had them cached or not
	TokensOut int `json:"tokens_out"`
	Cards     int `json:"cards"`
	Seconds   int `json:"seconds"`
}

// A Result is how one job went in one privacy mode.
type Result struct {
	Job    string `json:"job"`
	Mode   string `json:"mode"`
	Solved bool   `json:"solved"`
	Fault  string `json:"fault,omitempty"` // why it is not solved
	Cost
	Calls  []Call   `json:"calls,omitempty"`
	Reply  string   `json:"reply"`            // the model's last
	Errors []string `json:"errors,omitempty"` // with which turns ended
}

// A Call is one that the model made.
type Call struct {
	Tool      string         `json:"tool"`
	Arguments string         `json:"arguments"`
	Outcome   events.Outcome `json:"outcome"`
}

// A Total is the sum of one mode's results.
type Total struct {
	Mode   string `json:"mode"`
	Jobs   int    `json:"jobs"`
	Solved int    `json:"solved"`
	Cost
}

// A Report is the results of one run so far.
type Report struct {
	Kind    string   `json:"kind"` // of the backend
	Model   string   `json:"model"`
	Totals  []Total  `json:"totals"`
	Results []Result `json:"results"`
}

// countReplies takes the place of the audit log, whose records have the tokens of each reply.
func (c *Cost) countReplies(records []activity.Record, _ bool) error {
	for _, r := range records {
		if r.Kind == activity.Reply {
			c.add(Cost{Rounds: 1, TokensIn: r.InputTokens, TokensOut: r.OutputTokens})
		}
	}
	return nil
}

func (c *Cost) add(more Cost) {
	c.Rounds += more.Rounds
	c.TokensIn += more.TokensIn
	c.TokensOut += more.TokensOut
	c.Cards += more.Cards
	c.Seconds += more.Seconds
}

func (c Cost) row(job, mode, outcome string) string {
	return fmt.Sprintf("| %-22s | %-8s | %-15s | %6d | %9d | %10d | %5d | %7d |",
		job, mode, outcome, c.Rounds, c.TokensIn, c.TokensOut, c.Cards, c.Seconds)
}

// String returns the result as a row of the report's table.
func (r Result) String() string { return r.row(r.Job, r.Mode, cmp.Or(r.Fault, "solved")) }

// Add adds a result, and counts it in its mode's total.
func (r *Report) Add(result Result) {
	r.Results = append(r.Results, result)
	i := slices.IndexFunc(r.Totals, func(total Total) bool { return total.Mode == result.Mode })
	if i < 0 {
		i = len(r.Totals)
		r.Totals = append(r.Totals, Total{Mode: result.Mode})
	}
	total := &r.Totals[i]
	total.Jobs++
	total.add(result.Cost)
	if result.Solved {
		total.Solved++
	}
}

// Table returns the report in Markdown.
func (r *Report) Table() string {
	rows := []string{
		"| Job                    | Privacy  | Outcome         | Rounds | Tokens in | Tokens out | Cards | Seconds |",
		"|------------------------|----------|-----------------|-------:|----------:|-----------:|------:|--------:|",
	}
	for _, total := range r.Totals {
		for _, result := range r.Results {
			if result.Mode == total.Mode {
				rows = append(rows, result.String())
			}
		}
		rows = append(rows, total.row("**All**", total.Mode, fmt.Sprintf("%d of %d solved", total.Solved, total.Jobs)))
	}
	return strings.Join(rows, "\n") + "\n"
}

// Save writes results.json and results.md into a folder. Each is replaced at once, so a run may be stopped at any time.
func (r *Report) Save(folder string) error {
	encoded, err := json.MarshalIndent(r, "", " ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	replace := func(name string, content []byte) error {
		path := filepath.Join(folder, name)
		if err := os.WriteFile(path+".new", content, 0o600); err != nil {
			return err
		}
		return os.Rename(path+".new", path)
	}
	return errors.Join(replace("results.json", encoded), replace("results.md", []byte(r.Table())))
}
