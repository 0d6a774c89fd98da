// Package word classifies the names and values that the redactor meets. RoleOf says what a field's name
// implies about its value, from the word lists in vocabulary.go and personal.go. Opaque, Random, Ordinary and
// SecretLike judge a value by its looks. The byte classes and the functions in this file are what every rule reads text with.
package word

// Class is a set of bytes.
type Class uint16

// The classes.
const (
	Lower Class = 1 << iota
	Upper
	Digit
	Dash  // - and _
	Dot   // .
	Slash // + and /, which base64 adds to the letters and digits
	Blank
	Newline
	Quote
	NonASCII  // part of a character beyond ASCII
	Subscript // the other bytes that field names can hold: user[0], ctl00$pwd, user%5B0%5D
	Delimiter // punctuation that ends an unquoted value, unless more of the value follows
	HexDigit
	Sign // the punctuation that passwords have

	Letter = Lower | Upper
	Alnum  = Letter | Digit
	Space  = Blank | Newline
	Name   = Alnum | Dash | Dot
	Token  = Name | Slash
)

var classes = func() (table [256]Class) {
	for class, members := range map[Class]string{
		Lower: "abcdefghijklmnopqrstuvwxyz", Upper: "ABCDEFGHIJKLMNOPQRSTUVWXYZ", Digit: "0123456789",
		HexDigit: "0123456789abcdefABCDEF", Dash: "-_", Dot: ".", Slash: "+/", Blank: " \t", Newline: "\r\n",
		Quote: "\"'`", Subscript: "[]$%", Delimiter: "'`;,)}]#?|", Sign: "!#$%*@^",
	} {
		for _, c := range []byte(members) {
			table[c] |= class
		}
	}
	for c := 0x80; c < len(table); c++ {
		table[c] = NonASCII
	}
	return table
}()

// Is reports whether c is in class.
func Is(c byte, class Class) bool { return classes[c]&class != 0 }

// At returns the byte at i, or 0 outside the text.
func At(text []byte, i int) byte {
	if uint(i) >= uint(len(text)) {
		return 0
	}
	return text[i]
}

// Skip returns the first offset from i on whose byte is not in class.
func Skip(text []byte, i int, class Class) int {
	for i < len(text) && Is(text[i], class) {
		i++
	}
	return i
}

// Run is Skip that also returns the classes that it passed.
func Run(text []byte, i int, class Class) (end int, all Class) {
	for ; i < len(text) && Is(text[i], class); i++ {
		all |= classes[text[i]]
	}
	return i, all
}

// Until returns the first offset from i on whose byte is in class, or the text's length.
func Until(text []byte, i int, class Class) int {
	for i < len(text) && !Is(text[i], class) {
		i++
	}
	return i
}

// SkipBack returns the start of the run of class that ends at end, going no lower than floor.
func SkipBack(text []byte, end, floor int, class Class) int {
	for floor = max(floor, 0); end > floor && Is(text[end-1], class); {
		end--
	}
	return end
}

// Classes returns the classes that occur in text.
func Classes(text []byte) (all Class) {
	for _, c := range text {
		all |= classes[c]
	}
	return all
}

// Only reports whether text is not empty and all of it is in class.
func Only(text []byte, class Class) bool { return len(text) > 0 && Skip(text, 0, class) == len(text) }

// Equal reports whether text equals lower, ignoring the case of ASCII letters. The caller gives lower in lower case.
func Equal(text []byte, lower string) bool {
	if len(text) != len(lower) {
		return false
	}
	for i, c := range text {
		if c != lower[i] && (!Is(c, Upper) || c|0x20 != lower[i]) {
			return false
		}
	}
	return true
}

// Starts is Equal for the start of text.
func Starts(text []byte, lower string) bool { return Equal(text[:min(len(text), len(lower))], lower) }

// Ends is Equal for the end of text.
func Ends(text []byte, lower string) bool { return Equal(text[max(0, len(text)-len(lower)):], lower) }

// Hex reports whether c is a hex digit.
func Hex(c byte) bool { return Is(c, HexDigit) }
