//! The model as CTF 1.8 text, with none of the departures that this crate accepts and other tools refuse.

use std::collections::HashMap;
use std::fmt::{self, Display, Formatter, Write};

use crate::lower::is_padding_name;
use crate::model::{
    ByteOrder, ClockClass, Enumeration, EnvValue, EventClass, EventField, Field, Integer, Length,
    Metadata, Role, Scope, StreamClass, Type,
};

/// `text` as a TSDL string. A NUL ends it, as it ends any.
pub fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => quoted.extend(['\\', character]),
            _ if character.is_control() => {
                character
                    .encode_utf8(&mut [0; 4])
                    .bytes()
                    .for_each(|byte| _ = write!(quoted, "\\{byte:03o}"));
            }
            _ => quoted.push(character),
        }
    }
    quoted + "\""
}

impl Display for Metadata {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut printer = Printer {
            metadata: self,
            aliases: String::new(),
            names: HashMap::new(),
            body: String::new(),
            scope: Scope::PacketHeader,
        };
        printer.blocks()?;
        f.write_str("/* CTF 1.8 */\n\n")?;
        self.clocks
            .iter()
            .try_for_each(|clock| write_clock(f, self, clock))?;
        write!(f, "{}{}", printer.aliases, printer.body)
    }
}

fn order_name(order: ByteOrder) -> &'static str {
    if order == ByteOrder::Little {
        "le"
    } else {
        "be"
    }
}

/// Whether `name` can be written without quotes.
fn is_word(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && !crate::lower::is_keyword(name)
}

fn write_clock(f: &mut Formatter<'_>, metadata: &Metadata, clock: &ClockClass) -> fmt::Result {
    let path = |field: &EventField| {
        let path = format!("event.{}.{}", field.event, field.field);
        if is_word(&field.event) {
            path
        } else {
            quote(&path)
        }
    };
    let name = if is_word(&clock.name) {
        clock.name.clone()
    } else {
        quote(&clock.name)
    };
    writeln!(f, "clock {{\n\tname = {name};")?;
    clock
        .uuid
        .iter()
        .try_for_each(|uuid| writeln!(f, "\tuuid = \"{uuid}\";"))?;
    clock
        .description
        .iter()
        .try_for_each(|text| writeln!(f, "\tdescription = {};", quote(text)))?;
    match &clock.frequency_update {
        Some(update) => writeln!(f, "\tfreq = {{ update = {}; }};", path(update))?,
        None => writeln!(f, "\tfreq = {};", clock.timebase.frequency())?,
    }
    let (seconds, cycles) = clock.timebase.offset();
    writeln!(
        f,
        "\tprecision = {};\n\toffset_s = {seconds};\n\toffset = {cycles};",
        clock.precision
    )?;
    if !clock.maps.is_empty() {
        f.write_str("\tsync_points = {\n")?;
        for map in &clock.maps {
            let (parent, theirs, ours) = (
                quote(&metadata.clocks[map.parent].name),
                path(&map.parent_value),
                path(&map.value),
            );
            writeln!(
                f,
                "\t\tmap {{ parent.clock = {parent}; parent.value = {theirs}; value = {ours}; }};"
            )?;
        }
        f.write_str("\t};\n")?;
    }
    writeln!(f, "\tabsolute = {};\n}};\n", clock.absolute)
}

/// An integer type, its alignment, and whether it is a character.
type Alias = (Integer, u32, bool);

struct Printer<'m> {
    metadata: &'m Metadata,
    aliases: String,
    names: HashMap<Alias, String>,
    body: String,
    /// The scope that is being printed.
    scope: Scope,
}

impl Printer<'_> {
    fn blocks(&mut self) -> fmt::Result {
        let metadata = self.metadata;
        writeln!(
            self.body,
            "\ntrace {{\n\tmajor = 1;\n\tminor = 8;\n\tbyte_order = {};",
            order_name(metadata.byte_order)
        )?;
        metadata
            .uuid
            .iter()
            .try_for_each(|uuid| writeln!(self.body, "\tuuid = \"{uuid}\";"))?;
        self.scope(Scope::PacketHeader, &metadata.packet_header)?;
        self.body.push_str("};\n");
        if !metadata.environment.is_empty() {
            self.body.push_str("\nenv {\n");
            for (name, value) in &metadata.environment {
                let value = if let EnvValue::Text(text) = value {
                    quote(text)
                } else {
                    value.to_string()
                };
                writeln!(self.body, "\t{name} = {value};")?;
            }
            self.body.push_str("};\n");
        }
        // Other tools refuse the id of a stream class that packets do not carry.
        let has_ids = metadata
            .packet_header
            .as_ref()
            .and_then(|header| header.member_with(Role::StreamClass))
            .is_some();
        metadata
            .streams
            .iter()
            .try_for_each(|stream| self.stream(stream, has_ids.then_some(stream.id)))?;
        metadata.callsites.iter().try_for_each(|site| {
            let (name, function, file) =
                (quote(&site.name), quote(&site.function), quote(&site.file));
            write!(
                self.body,
                "\ncallsite {{\n\tname = {name};\n\tfunc = {function};\n\tfile = {file};\n"
            )?;
            writeln!(
                self.body,
                "\tline = {};\n\tip = {:#x};\n}};",
                site.line, site.address
            )
        })
    }

    fn stream(&mut self, stream: &StreamClass, id: Option<u64>) -> fmt::Result {
        self.body.push_str("\nstream {\n");
        id.iter()
            .try_for_each(|id| writeln!(self.body, "\tid = {id};"))?;
        self.scope(Scope::PacketContext, &stream.packet_context)?;
        self.scope(Scope::Header, &stream.header)?;
        self.scope(Scope::CommonContext, &stream.common_context)?;
        self.body.push_str("};\n");
        stream
            .events
            .iter()
            .try_for_each(|event| self.event(event, id))
    }

    fn event(&mut self, event: &EventClass, stream: Option<u64>) -> fmt::Result {
        writeln!(
            self.body,
            "\nevent {{\n\tname = {};\n\tid = {};",
            quote(&event.name),
            event.id
        )?;
        stream
            .iter()
            .try_for_each(|id| writeln!(self.body, "\tstream_id = {id};"))?;
        event
            .log_level
            .iter()
            .try_for_each(|level| writeln!(self.body, "\tloglevel = {level};"))?;
        event
            .emf_uri
            .iter()
            .try_for_each(|uri| writeln!(self.body, "\tmodel.emf.uri = {};", quote(uri)))?;
        self.scope(Scope::SpecificContext, &event.specific_context)?;
        self.scope(Scope::Payload, &event.payload)?;
        self.body.write_str("};\n")
    }

    fn scope(&mut self, scope: Scope, field: &Option<Field>) -> fmt::Result {
        let Some(field) = field else { return Ok(()) };
        self.scope = scope;
        write!(self.body, "\t{} := ", scope.key())?;
        self.specifier(field, 1)?;
        self.body.write_str(";\n")
    }

    fn member(&mut self, member: &Field, depth: usize) -> fmt::Result {
        self.body.extend(std::iter::repeat_n('\t', depth));
        self.specifier(member, depth)?;
        // Data that is named like padding is escaped, or it would be read back as padding.
        let passes_for_padding = member.role != Some(Role::Padding)
            && member.users == 0
            && is_padding_name(member.spelling());
        write!(
            self.body,
            " {}{}",
            if passes_for_padding { "_" } else { "" },
            member.spelling()
        )?;
        let mut inner = Some(member);
        while let Some(field) = inner {
            let length;
            (length, inner) = match &field.ty {
                Type::Text(length) => (length, None),
                Type::Array(array) => (&array.length, Some(&array.element)),
                _ => break,
            };
            match length {
                Length::Fixed(count) => write!(self.body, "[{count}]")?,
                Length::Field(reference) => write!(self.body, "[{}]", reference.path)?,
            }
        }
        self.body.write_str(";\n")
    }

    fn specifier(&mut self, field: &Field, depth: usize) -> fmt::Result {
        match &field.ty {
            Type::Integer(integer) => self.integer((
                self.without_implied_map(*integer, field),
                field.alignment,
                false,
            )),
            Type::Enumeration(enumeration) => self.enumeration(enumeration, field),
            Type::Float(float) => write!(
                self.body,
                "floating_point {{ exp_dig = {}; mant_dig = {}; align = {}; byte_order = {}; }}",
                float.exponent,
                float.mantissa,
                field.alignment,
                order_name(float.order)
            ),
            Type::String => self.body.write_str("string"),
            Type::Text(_) => self.integer((
                Integer {
                    bits: 8,
                    signed: false,
                    order: self.metadata.byte_order,
                    base: 10,
                    clock: None,
                },
                8,
                true,
            )),
            Type::Array(array) => self.specifier(&array.element, depth),
            Type::Struct(_) => {
                self.compound("struct", field, depth)?;
                // Other tools leave the elements of an array out of a struct's alignment.
                let implied = field
                    .members()
                    .iter()
                    .filter(|member| member.scalar().is_some())
                    .map(|member| member.alignment)
                    .max();
                if field.alignment > implied.unwrap_or(1) {
                    write!(self.body, " align({})", field.alignment)
                } else {
                    Ok(())
                }
            }
            Type::Variant(variant) => {
                self.compound(&format!("variant <{}>", variant.tag.path), field, depth)
            }
        }
    }

    /// The type of `field`, with no `map` if other tools could not read that and every tool finds the clock without it.
    fn without_implied_map(&self, integer: Integer, field: &Field) -> Integer {
        let is_named_as_time = matches!(
            (self.scope, field.name()),
            (Scope::Header, "timestamp")
                | (Scope::PacketContext, "timestamp_begin" | "timestamp_end")
        );
        match &self.metadata.clocks[..] {
            [only] if is_named_as_time && !is_word(&only.name) => Integer {
                clock: None,
                ..integer
            },
            _ => integer,
        }
    }

    fn compound(&mut self, head: &str, field: &Field, depth: usize) -> fmt::Result {
        writeln!(self.body, "{head} {{")?;
        field
            .children()
            .try_for_each(|child| self.member(child, depth + 1))?;
        self.body.extend(std::iter::repeat_n('\t', depth));
        self.body.write_str("}")
    }

    fn enumeration(&mut self, enumeration: &Enumeration, field: &Field) -> fmt::Result {
        self.body.push_str("enum : ");
        self.integer((enumeration.container, field.alignment, false))?;
        self.body.push_str(" {");
        for mapping in &enumeration.mappings {
            for range in &mapping.ranges {
                write!(self.body, " {} = {}", quote(&mapping.label), range.low)?;
                if range.high != range.low {
                    write!(self.body, " ... {}", range.high)?;
                }
                self.body.push(',');
            }
        }
        self.body.pop();
        self.body.write_str(" }")
    }

    /// Writes the name of an alias for the type, which is declared when it is first used.
    fn integer(&mut self, alias: Alias) -> fmt::Result {
        if let Some(name) = self.names.get(&alias) {
            return self.body.write_str(name);
        }
        let (
            Integer {
                bits,
                signed,
                order,
                base,
                clock,
            },
            alignment,
            is_character,
        ) = alias;
        let kind = if is_character {
            "char"
        } else if signed {
            "int"
        } else {
            "uint"
        };
        let name = format!("{kind}{bits}_t{}", self.names.len());
        write!(
            self.aliases,
            "typealias integer {{ size = {bits}; align = {alignment}; signed = {signed};"
        )?;
        if order != self.metadata.byte_order {
            write!(self.aliases, " byte_order = {};", order_name(order))?;
        }
        if base != 10 {
            write!(self.aliases, " base = {base};")?;
        }
        if is_character {
            self.aliases.push_str(" encoding = UTF8;");
        }
        if let Some(clock) = clock {
            let name = &self.metadata.clocks[clock].name;
            let path = format!("clock.{name}.value");
            write!(
                self.aliases,
                " map = {};",
                if is_word(name) { path } else { quote(&path) }
            )?;
        }
        writeln!(self.aliases, " }} := {name};")?;
        self.body.write_str(self.names.entry(alias).or_insert(name))
    }
}
