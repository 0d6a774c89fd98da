package judge

import "strings"

// A vocabulary is what the traffic shows about the words in addresses.
type vocabulary struct {
	names       set             // of the users
	typed       []set           // by each user
	collections map[string]bool // the folders whose entries are names of records, as in /projects/payroll
	variants    map[string]hash // the first segment that was seen in a pattern, such as /issue# or /projects/*/wiki
	numbered    map[string]bool // the words that come with a number in one segment, as in /issue7
}

func newVocabulary(names set) *vocabulary {
	return &vocabulary{names: names, collections: map[string]bool{}, variants: map[string]hash{}, numbered: map[string]bool{}}
}

// learn takes in the path of a request. Two segments that stand in the same pattern are identifiers.
func (v *vocabulary) learn(urlPath string) {
	varies := func(pattern, segment string) bool {
		if v.variants[pattern] == 0 {
			v.variants[pattern] = hashOf(segment)
		}
		return v.variants[pattern] != hashOf(segment)
	}
	segments := strings.Split(urlPath, "/")
	folder := ""
	for i, segment := range segments {
		if word := strings.TrimRight(segment, "0123456789"); len(word) > len("v") && word != segment && varies(word+"#", segment) {
			v.numbered[word] = true
		}
		goesOn := i+1 < len(segments) && segments[i+1] != ""
		if goesOn && isPlural(strings.TrimSuffix(folder, "/")) && varies(folder+"*/"+segments[i+1], segment) {
			v.collections[folder] = true
		}
		folder += segment + "/"
	}
}

func isPlural(folder string) bool {
	return strings.HasSuffix(folder, "s") && !strings.HasSuffix(folder, "settings")
}

// IsTitle reports whether a segment of a path may be a record's title, by its dashes and by the folder that it is in.
func IsTitle(folder, segment string) bool {
	return isPlural(folder) && strings.Contains(segment, "-") && !strings.Contains(segment, ".")
}

// isName reports whether a word is a user's name. One called admin does not make /admin their address.
func (v *vocabulary) isName(word string) bool {
	return v.names.has(hashOf(word)) && !isAdministratorRole(word)
}

// hasName reports whether a segment is a user's name, or has one, as User:Alice does.
func (v *vocabulary) hasName(segment string) (found bool) {
	eachWord(segment, func(word string, _ bool) { found = found || v.isName(word) })
	return found
}

func (v *vocabulary) isNumbered(segment string) bool {
	word := strings.TrimRight(segment, "0123456789")
	return word != segment && v.numbered[word]
}

// isChosen reports whether one user has typed a word, as the name of a project is typed. What several send is more likely
// a term of the application's.
func (v *vocabulary) isChosen(word string) bool {
	spaced := emptyHash
	splitter{}.split(strings.ReplaceAll(strings.ReplaceAll(word, "-", " "), "_", " "), func(p phrase) { spaced = p.text })
	typists := 0
	for _, typed := range v.typed {
		if typed.has(hashOf(word)) || typed.has(spaced) {
			typists++
		}
	}
	return typists == 1
}

// looksGenerated reports whether a word changes between small letters, capitals and digits more often than a name does.
// It may have its kind in front, as cus_9s6XKzkNRiz8i3 does.
func looksGenerated(word string) bool {
	const shortest, longestKind = 8, 8
	if kind, id, found := strings.Cut(word, "_"); found && len(kind) <= longestKind && len(id) >= len(kind) {
		word = id
	}
	changes, digits := 0, 0
	for i := 1; i < len(word); i++ {
		if isDigit(word[i]) {
			digits++
		}
		if isDigit(word[i]) != isDigit(word[i-1]) || 'A' <= word[i] && word[i] <= 'Z' {
			changes++
		}
	}
	isWords := strings.ContainsAny(word, "-_") && 3*digits <= len(word) && 5*changes <= 2*len(word)
	isPlain := !strings.ContainsAny(word, " .:") && !isWords
	return len(word) >= shortest && isPlain && (4*changes > len(word) || digits > 0 && changes > 0 && len(word) >= 15)
}
