package agent

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"belay/agent/events"
	"belay/internal/lazyregexp"
)

// The bounds of one turn.
const (
	roundsBetweenCards = 25 // after each so many rounds, the tester is asked whether to go on
	maxSetbacks        = 8  // rounds with a denied, blocked or failed call
	maxRepeats         = 3  // times that a call and its result come again, while nothing new comes
	maxCallsPerRound   = 16
)

// A finishedCall is a call of a round, with its result as the model gets it.
type finishedCall struct {
	events.Call
	events.Result
	sent []int64 // the exchanges that the result shows, if the call sent requests
}

type fingerprint [sha256.Size]byte

// progress follows the rounds of a turn, and says when they lead nowhere. Its zero value is a new turn's.
type progress struct {
	rounds, calls, setbacks int

	seen    map[fingerprint]bool // each call of the turn, with its result
	repeats map[fingerprint]int  // how often each has come again since the last that was new
}

// add counts a round, and returns why the turn must end with it, or "".
func (p *progress) add(round []finishedCall) (whyEnd string) {
	p.rounds++
	p.calls += len(round)
	work := slices.DeleteFunc(slices.Clone(round), func(c finishedCall) bool { return c.Tool == events.PlanTool })
	if slices.ContainsFunc(work, func(c finishedCall) bool { return c.Outcome != events.OK }) {
		p.setbacks++
	}
	if len(work) > 0 { // a reworded plan beside the same calls is nothing new
		round = work
	}
	switch {
	case p.closesLoop(round):
		return "the same calls keep getting the same results"
	case p.setbacks == maxSetbacks:
		return fmt.Sprintf("%d rounds had a call that was refused, blocked or failed", maxSetbacks)
	}
	return ""
}

// closesLoop finds a cycle of any length. Anything new starts the count again,
// so a model may read once more what has left its context, and poll what changes.
func (p *progress) closesLoop(round []finishedCall) bool {
	if p.seen == nil {
		p.seen, p.repeats = map[fingerprint]bool{}, map[fingerprint]int{}
	}
	inRound, anyNew := map[fingerprint]bool{}, false
	for _, c := range round {
		f := c.fingerprint()
		inRound[f] = true
		anyNew = anyNew || !p.seen[f]
		p.seen[f] = true
	}
	if anyNew {
		clear(p.repeats)
		return false
	}
	loops := true
	for f := range inRound {
		p.repeats[f]++
		loops = loops && p.repeats[f] >= maxRepeats
	}
	return loops
}

// noise matches what differs between two answers of a target that say the same: the Date header, durations,
// the sizes and offsets that those shift, and the handles of fresh tokens.
var noise = lazyregexp.New(`(?m)^[Dd]ate: .*|^[Cc]ontent-[Ll]ength: .*|\b[\d.]+ ?(ms|B|bytes)\b|(offset=|@)\d+|:[a-z2-7]{10}\]`)

func (c finishedCall) fingerprint() fingerprint {
	result := c.Text
	if len(c.sent) > 0 { // each send is stored under a new id, which is no news
		result = noise().ReplaceAllString(result, "")
		for _, id := range slices.Backward(slices.Sorted(slices.Values(c.sent))) {
			result = strings.ReplaceAll(result, fmt.Sprint("#", id), "#")
			result = strings.ReplaceAll(result, fmt.Sprint("id=", id), "id=")
		}
	}
	return sha256.Sum256(fmt.Appendf(nil, "%q %q %s", c.Tool, canonical(c.Arguments), result))
}

// canonical gives arguments one spelling, whatever their order, spaces, escapes and nulls.
func canonical(arguments string) string {
	given := map[string]any{}
	if strings.TrimSpace(arguments) != "" && json.Unmarshal([]byte(arguments), &given) != nil {
		return arguments
	}
	spelled := map[string]any{}
	for name, value := range given {
		if value != nil {
			spelled[name] = value
		}
	}
	encoded, _ := json.Marshal(spelled) // it came from JSON
	return string(encoded)
}
