package config

import (
	"bytes"
	"encoding/binary"
	"unicode/utf16"
)

// An encoding converts between a valid YAML file and its source, without loss.
// A byte-order mark is kept, as the first character.
type encoding struct {
	order byteOrder // of UTF-16; nil for UTF-8
}

type byteOrder interface {
	binary.ByteOrder
	binary.AppendByteOrder
}

func encodingOf(data []byte) encoding {
	switch {
	case bytes.HasPrefix(data, []byte{0xFF, 0xFE}):
		return encoding{binary.LittleEndian}
	case bytes.HasPrefix(data, []byte{0xFE, 0xFF}):
		return encoding{binary.BigEndian}
	}
	return encoding{}
}

func (e encoding) decode(data []byte) source {
	if e.order == nil {
		return source(data)
	}
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = e.order.Uint16(data[2*i:])
	}
	return source(utf16.Decode(units))
}

func (e encoding) encode(s source) []byte {
	if e.order == nil {
		return []byte(s)
	}
	var data []byte
	for _, unit := range utf16.Encode([]rune(s)) {
		data = e.order.AppendUint16(data, unit)
	}
	return data
}
