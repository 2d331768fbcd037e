package store

import (
	"database/sql"
	"encoding/json"
	"strconv"
	"strings"
	"time"
)

// Row is one row of a result.
type Row struct {
	source interface{ Scan(...any) error }
}

// Scan copies the columns into the values that targets point to.
func (r Row) Scan(targets ...any) error {
	for i, target := range targets {
		switch target := target.(type) {
		case *time.Time:
			targets[i] = (*storedTime)(target)
		case *[]string:
			targets[i] = (*storedList)(target)
		}
	}
	return r.source.Scan(targets...)
}

type storedTime time.Time

func (t *storedTime) Scan(column any) error {
	var millis sql.NullInt64
	err := millis.Scan(column)
	*t = storedTime{}
	if millis.Int64 != 0 {
		*t = storedTime(time.UnixMilli(millis.Int64).UTC())
	}
	return err
}

type storedList []string

func (l *storedList) Scan(column any) error {
	var text sql.NullString
	if err := text.Scan(column); err != nil || text.String == "[]" || !text.Valid {
		*l = nil
		return err
	}
	return json.Unmarshal([]byte(text.String), l)
}

func encode(args []any) []any {
	encoded := make([]any, len(args))
	for i, arg := range args {
		encoded[i] = arg
		switch arg := arg.(type) {
		case time.Time:
			encoded[i] = int64(0)
			if !arg.IsZero() {
				encoded[i] = arg.UnixMilli()
			}
		case []string:
			list, _ := json.Marshal(append([]string{}, arg...)) // Strings always marshal.
			encoded[i] = string(list)
		case string:
			// PostgreSQL refuses both, and the two databases must store the same.
			encoded[i] = strings.ToValidUTF8(strings.ReplaceAll(arg, "\x00", "\uFFFD"), "\uFFFD")
		}
	}
	return encoded
}

// Args collects the arguments of a query whose text is put together from parts.
type Args []any

// Add appends a value and returns its placeholder.
func (a *Args) Add(value any) string {
	*a = append(*a, value)
	return "$" + strconv.Itoa(len(*a))
}

// In appends values and returns the list that follows IN. An empty one matches nothing.
func In[T any](args *Args, values []T) string {
	if len(values) == 0 {
		return "(NULL)"
	}
	placeholders := make([]string, len(values))
	for i, value := range values {
		placeholders[i] = args.Add(value)
	}
	return "(" + strings.Join(placeholders, ", ") + ")"
}
