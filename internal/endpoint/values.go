package endpoint

import (
	"slices"
	"strings"
	"unicode"

	"belay/internal/httpmsg"
)

// knownValues are the words that are known to be values, by their text in lower case.
type knownValues struct {
	users, branches   map[string]bool
	defined, answered map[string][]Value
	owned             map[string]string // the placeholder's name, for each word that was folded below an owner
}

func newKnownValues(clues Clues) knownValues {
	known := knownValues{
		users: map[string]bool{}, branches: map[string]bool{}, defined: map[string][]Value{}, answered: map[string][]Value{},
		owned: map[string]string{},
	}
	for _, name := range clues.Users {
		known.users[strings.ToLower(name)] = true
	}
	for _, v := range clues.Values {
		key := strings.ToLower(v.Text)
		known.answered[key] = append(known.answered[key], v)
	}
	return known
}

func valueKey(segment string) string { return strings.ToLower(httpmsg.Unescape(segment, false)) }

// addDefined notes the words that a path has in the place of its definition's placeholders.
func (k knownValues) addDefined(template string, texts []string) {
	defined, _ := Split(template)
	for i := 1; i < min(len(defined), len(texts)); i++ {
		v := Value{Text: valueKey(texts[i]), Name: PlaceholderName(defined[i]), After: defined[i-1]}
		if v.Name != "" && !slices.Contains(k.defined[v.Text], v) {
			k.defined[v.Text] = append(k.defined[v.Text], v)
		}
	}
}

// addBranch notes the name of a repository's branch, which other paths have with no word before it to say so.
func (k knownValues) addBranch(texts []string) {
	if at := slices.Index(texts, branchName); at > 0 && at+1 < len(texts) {
		k.branches[valueKey(texts[at+1])] = true
	}
}

// addFolded notes a value that belongs to an owner, as a repository does, since the API has it after the owner too.
func (k knownValues) addFolded(word string, parent, placeholder Segment) {
	if isOwnerWord(parent.Name) && placeholder.Text == "" {
		k.owned[valueKey(word)] = placeholder.Name
	}
}

// A naming is a name for a placeholder. One with a higher rank is the better.
type naming struct {
	name string
	rank int
}

const (
	fromAnswer = iota + 1
	fromUser
	fromDefinition
)

// nameOf says what a word below parent is a value of. The rank is 0 if it is not known to be one. below are its children.
func (k knownValues) nameOf(word string, parent *node, below map[string]*node) naming {
	key := valueKey(word)
	isUser := k.users[key] && (!isRoute(key) && !isRole(key) || listsUsers(parent.Segment))
	if !isUser && parent.Text == "wiki" && extensionOf(word) == "" && unicode.IsUpper(rune(word[0])) {
		return naming{"page", fromAnswer}
	}
	if !isUser && isRoute(key) {
		return naming{}
	}
	for _, v := range k.defined[key] {
		if sameNoun(v.After, parent.String()) || isUser && k.anyFollows(v.Name, below) {
			return naming{v.Name, fromDefinition}
		}
	}
	if isUser {
		return naming{userName, fromUser}
	}
	if name, found := k.nameInTraffic(key, parent); found {
		return naming{name, fromAnswer}
	}
	return naming{}
}

// nameInTraffic is nameOf for what the answers and the other paths say.
func (k knownValues) nameInTraffic(key string, parent *node) (name string, found bool) {
	afterOwner := isOwnerWord(parent.Name)
	if name, found := k.owned[key]; found && afterOwner {
		return name, true
	}
	for _, v := range k.answered[key] {
		anywhere := v.After == "" && !isPlural(key) && !isRole(key) && !isPageWord(key)
		ofOwner := afterOwner && (sameNoun(v.After, parent.collection) || k.users[strings.ToLower(v.After)])
		if anywhere || ofOwner || sameNoun(v.After, parent.Text) {
			return v.Name, true
		}
	}
	switch {
	case parent.Kind != Literal:
		return "", false
	case isKeyWord(parent.Text) && extensionOf(key) == "":
		return strings.ToLower(parent.Text), true
	}
	return branchName, k.branches[key] && !isRoot(parent.Text)
}

const userName, branchName = "user", "branch"

// anyFollows reports whether a definition has put one of some words right after the named placeholder.
func (k knownValues) anyFollows(name string, words map[string]*node) bool {
	for word := range words {
		if slices.ContainsFunc(k.defined[valueKey(word)], func(v Value) bool { return v.After == "{"+name+"}" }) {
			return true
		}
	}
	return false
}

// sameNoun reports whether two segments are equal but for a plural's ending.
func sameNoun(a, b string) bool {
	return a != "" && strings.EqualFold(strings.TrimSuffix(a, "s"), strings.TrimSuffix(b, "s"))
}
