package passive

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"belay/internal/lazyregexp"
)

// A claim is a finding as a model wrote it, before belay has checked its evidence.
type claim struct {
	Exchange, Confidence, CWE                 number
	Title, Severity, Evidence, Reasoning, Fix string
	Steps                                     any // a list, or one text
}

// A number may be written as 89, "89", "CWE-89", "#89" or "89%". Anything else is zero.
type number float64

var numeral = lazyregexp.New(`(?i)^"?(?:#|cwe-?)?\s*(\d{1,12}(?:\.\d+)?)`)

func (n *number) UnmarshalJSON(data []byte) error {
	match := numeral().FindSubmatch(data)
	if match == nil {
		return nil
	}
	value, err := strconv.ParseFloat(string(match[1]), 64)
	*n = number(value)
	return err
}

// confidence returns a number from 0 to 100, also if the model gave a fraction. It returns 0 for nonsense.
func (c claim) confidence() int {
	switch {
	case c.Confidence > 100:
		return 0
	case c.Confidence < 1:
		return int(c.Confidence*100 + 1e-9)
	}
	return int(c.Confidence)
}

func (c claim) steps() (steps []string) {
	const maxSteps = 8
	list, isList := c.Steps.([]any)
	if !isList {
		list = []any{c.Steps}
	}
	for _, entry := range list[:min(len(list), maxSteps)] {
		if text, _ := entry.(string); strings.TrimSpace(text) != "" {
			steps = append(steps, truncateAtWord(text, 500))
		}
	}
	return steps
}

// listStart finds the start of the list of findings after any prose or code fence, under its name or bare.
var listStart = lazyregexp.New("\"findings\"\\s*:\\s*\\[|(?:^|```(?:json)?)\\s*\\[")

// claimsIn parses a model's answer. An entry that is not a claim becomes an empty claim, so that it counts as dropped.
func claimsIn(answer string) ([]claim, error) {
	var entries []json.RawMessage
	at := listStart().FindStringIndex(answer)
	if at == nil || json.NewDecoder(strings.NewReader(answer[at[1]-1:])).Decode(&entries) != nil {
		return nil, fmt.Errorf("%w: the reply is not the JSON that was asked for", ErrLost)
	}
	claims := make([]claim, len(entries))
	for i, entry := range entries {
		if json.Unmarshal(entry, &claims[i]) != nil {
			claims[i] = claim{}
		}
	}
	return claims, nil
}
