// Reads and writes words for a host on a serial line.
//
// Frames are delimited as SLIP's are, and hold little-endian words:
//
//   command    bits 0-7: a sequence number; bit 8: write; bits 16-24: the number of words, up to 256
//   address
//   data       in the request for a write, and in the answer to a read
//   CRC-32     of all before it
//
// The answer repeats the command and the address. A damaged request does nothing and gets no answer.
// A write with the sequence number of the request before it is a retry, and is only answered.
module serial_port #(
    parameter CYCLES_PER_BIT = 25
) (
    input  logic        clk,
    input  logic        reset,
    input  logic        rx,
    output logic        tx,
    output logic        request,
    output logic        write,
    output logic [31:0] address,
    output logic [31:0] data,
    input  logic        done,
    input  logic [31:0] result
);
  localparam [7:0] END = 8'hc0, ESCAPE = 8'hdb, ESCAPED_END = 8'hdc, ESCAPED_ESCAPE = 8'hdd;
  // What the register holds after a message and its own CRC.
  localparam [31:0] RESIDUE = 32'hdebb20e3;
  localparam [2:0] RECEIVE = 0, NEXT_WRITE = 1, WRITING = 2, OPEN = 3, NEXT_WORD = 4, READING = 5, SEND = 6;

  function automatic [31:0] crc_after(input [31:0] before_byte, input [7:0] next);
    crc_after = before_byte ^ {24'b0, next};
    for (int step = 0; step < 8; step++) crc_after = (crc_after >> 1) ^ (crc_after[0] ? 32'hedb88320 : 32'b0);
  endfunction

  logic has_byte, send, can_send;
  logic [7:0] received, to_send;
  uart #(.CYCLES_PER_BIT(CYCLES_PER_BIT)) uart (.clk, .reset, .rx, .tx, .has_byte, .received, .send, .to_send, .can_send);

  logic [2:0] state;
  logic [31:0] command, crc, word;
  logic [7:0] last_sequence;
  logic escaping, too_long;
  // The place in the frame.
  logic [8:0] word_index;
  logic [1:0] byte_index;
  logic [31:0] first_address;

  wire [8:0] count = command[24:16];
  wire [8:0] data_index = word_index - 9'd2;
  wire [7:0] plain = !escaping ? received : received == ESCAPED_END ? END : ESCAPE;
  wire [31:0] whole_word = {plain, word[31:8]};
  wire takes_byte = state == RECEIVE && has_byte && received != END && received != ESCAPE;
  wire is_intact = crc == RESIDUE && byte_index == 0 && !too_long && count <= 256 &&
      word_index == (write ? count : 9'd0) + 9'd3;
  wire [8:0] answer_words = write ? 9'd0 : count;
  wire is_special = word[7:0] == END || word[7:0] == ESCAPE;
  wire is_answered = state == NEXT_WORD && word_index == answer_words + 9'd3;

  assign write = command[8];
  assign request = state == WRITING || state == READING;
  assign address = first_address + {21'b0, data_index, 2'b00};
  assign send = state == OPEN || state == SEND || is_answered;
  assign to_send = state != SEND ? END : !is_special ? word[7:0] : !escaping ? ESCAPE :
      word[7:0] == END ? ESCAPED_END : ESCAPED_ESCAPE;

  // A write waits here until its CRC is known.
  logic [31:0] frame[512];
  always_ff @(posedge clk) begin
    if (takes_byte && byte_index == 3) frame[word_index] <= whole_word;
    if (state == NEXT_WRITE) data <= frame[word_index];
  end

  task automatic start_frame;
    {word_index, byte_index, escaping, too_long} <= 0;
    crc <= 32'hffffffff;
  endtask

  always_ff @(posedge clk) begin
    case (state)
      RECEIVE:
      if (takes_byte) begin
        word <= whole_word;
        crc <= crc_after(crc, plain);
        escaping <= 0;
        {word_index, byte_index} <= {word_index, byte_index} + 1'b1;
        if (&word_index) too_long <= 1;
        if (word_index == 0) command <= whole_word;
        if (word_index == 1) first_address <= whole_word;
      end else if (has_byte && received == ESCAPE) escaping <= 1;
      else if (has_byte) begin
        start_frame();
        if (is_intact) begin
          last_sequence <= command[7:0];
          word_index <= 2;
          state <= write && command[7:0] != last_sequence ? NEXT_WRITE : OPEN;
        end
      end
      NEXT_WRITE: state <= data_index == count ? OPEN : WRITING;
      WRITING: if (done) {state, word_index} <= {NEXT_WRITE, word_index + 1'b1};
      OPEN: if (can_send) {state, word_index} <= {NEXT_WORD, 9'd0};
      NEXT_WORD:
      if (!is_answered) begin
        word <= word_index == 0 ? command : word_index == 1 ? first_address : ~crc;
        state <= word_index >= 2 && data_index < answer_words ? READING : SEND;
      end else if (can_send) begin
        start_frame();
        state <= RECEIVE;
      end
      READING: if (done) {state, word} <= {SEND, result};
      default:
      if (can_send) begin
        escaping <= is_special && !escaping;
        if (!is_special || escaping) begin
          word <= word >> 8;
          crc <= crc_after(crc, word[7:0]);
          {word_index, byte_index} <= {word_index, byte_index} + 1'b1;
          if (byte_index == 3) state <= NEXT_WORD;
        end
      end
    endcase
    if (reset) begin
      start_frame();
      {state, last_sequence} <= {RECEIVE, 8'b0};
    end
  end
endmodule
