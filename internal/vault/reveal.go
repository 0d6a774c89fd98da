package vault

import (
	"slices"
	"strings"
	"sync"

	"belay/internal/lazyregexp"
)

var (
	alias = lazyregexp.New(`(?i)host-[0-9a-f]{12}\.local`)
	// aliasStart matches the end of a text if more text could make an alias of it.
	aliasStart = lazyregexp.New(`(?i)(h|ho|hos|host|host-[0-9a-f]{0,12}|host-[0-9a-f]{12}\.(l|lo|loc|loca)?)$`)
)

// An aliasTable knows the host behind each alias that this process has sent to a model. It never waits for the store.
type aliasTable struct {
	mu    sync.Mutex
	hosts map[string]string // by alias
}

func (t *aliasTable) addAlias(alias, host string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.hosts == nil {
		t.hosts = map[string]string{}
	}
	t.hosts[alias] = host
}

// unknownAliases returns the aliases in text that the table lacks, each once.
func (t *aliasTable) unknownAliases(text string) []string {
	found := alias().FindAllString(strings.ToLower(text), -1)
	slices.Sort(found)
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.DeleteFunc(slices.Compact(found), func(one string) bool { return t.hosts[one] != "" })
}

// Reveal puts the real hosts back into text for the tester's screen.
func (t *aliasTable) Reveal(text string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.hosts) == 0 {
		return text
	}
	return alias().ReplaceAllStringFunc(text, func(found string) string {
		if host, known := t.hosts[strings.ToLower(found)]; known {
			return host
		}
		return found
	})
}

// RevealStart is Reveal for a text that is still streaming in. It holds back an end that may be half an alias.
func (t *aliasTable) RevealStart(text string) (shown, held string) {
	const longest = len("host-0123456789ab.loca")
	t.mu.Lock()
	none := len(t.hosts) == 0
	t.mu.Unlock()
	if !none {
		held = aliasStart().FindString(text[max(0, len(text)-longest):])
	}
	return t.Reveal(text[:len(text)-len(held)]), held
}
