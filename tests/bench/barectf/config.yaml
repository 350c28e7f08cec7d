%YAML 1.2
# Ten events for barectf. `metadata` declares the same layout for the generated writers.
--- !<tag:barectf.org,2020/3/config>
trace:
  type:
    native-byte-order: little-endian
    $field-type-aliases:
      u1: {class: uint, size: 1}
      u3: {class: uint, size: 3}
      u8: {class: uint, size: 8}
      u12: {class: uint, size: 12}
      u16: {class: uint, size: 16}
      u17: {class: uint, size: 17}
      u32: {class: uint, size: 32}
      u64: {class: uint, size: 64}
      f32: {class: real, size: 32, alignment: 8}
      text: {class: string}
    $features:
      magic-field-type: u32
      uuid-field-type: false
      data-stream-type-id-field-type: false
    clock-types:
      cycles: {frequency: 1000000000, origin-is-unix-epoch: false, $c-type: uint64_t}
    data-stream-types:
      main:
        $is-default: true
        $default-clock-type-name: cycles
        $features:
          packet:
            total-size-field-type: u32
            content-size-field-type: u32
            beginning-timestamp-field-type: u64
            end-timestamp-field-type: u64
            discarded-event-records-counter-snapshot-field-type: u32
          event-record:
            type-id-field-type: u16
            timestamp-field-type: u64
        event-record-types:
          alloc:
            payload-field-type:
              class: structure
              members: [address: u32, size: u32, pool: u8]
          bits:
            payload-field-type:
              class: structure
              members: [a: u3, b: u12, c: u1, d: u17]
          boot:
            payload-field-type:
              class: structure
              members: [version: text]
          idle:
            payload-field-type:
              class: structure
              members: [core: u8]
          irq_entry:
            payload-field-type:
              class: structure
              members: [irq: u8]
          irq_exit:
            payload-field-type:
              class: structure
              members: [irq: u8, result: u16]
          mixed:
            payload-field-type:
              class: structure
              members: [id: u32, name: text, level: u16, value: f32]
          pair:
            payload-field-type:
              class: structure
              members: [a: u32, b: u32]
          task_switch:
            payload-field-type:
              class: structure
              members: [from: u16, to: u16, state: u8]
          timer:
            payload-field-type:
              class: structure
              members: [id: u8, deadline: u64]
