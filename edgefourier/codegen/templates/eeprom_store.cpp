// The two slots of edgef_store: on an AVR, the halves of its EEPROM. On another chip, put your flash or EEPROM here.
#ifdef __AVR__
static const size_t EXAMPLE_SLOT_BYTES = (E2END + 1) / 2;

static int read_slot(void *, unsigned slot, size_t offset, uint8_t *bytes, size_t size)
{
    eeprom_read_block(bytes, reinterpret_cast<void *>(slot * EXAMPLE_SLOT_BYTES + offset), size);
    return 0;
}

static int write_slot(void *, unsigned slot, const uint8_t *bytes, size_t size)
{
    eeprom_update_block(bytes, reinterpret_cast<void *>(slot * EXAMPLE_SLOT_BYTES), size);
    return 0;
}
#else
static const size_t EXAMPLE_SLOT_BYTES = 0;

static int read_slot(void *, unsigned, size_t, uint8_t *, size_t)
{
    return 1;
}

static int write_slot(void *, unsigned, const uint8_t *, size_t)
{
    return 1;
}
#endif

static uint8_t buffer[{{ NAME }}_SAVED_BYTES <= EXAMPLE_SLOT_BYTES ? {{ NAME }}_SAVED_BYTES : 1];
static const edgef_store store = {read_slot, write_slot, NULL, EXAMPLE_SLOT_BYTES, buffer, sizeof buffer};

static void save()
{
    Serial.println({{ name }}_store_save(&store, &state) == EDGEF_OK ? F("saved") : F("not saved: no storage, or too little"));
{% if model.front_end %}
    {{ name }}_restart(&state); // sampling has paused
{% endif %}
{% if paced %}
    read_at = micros();
{% endif %}
}
